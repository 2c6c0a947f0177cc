"""What the results say, as a document for the terminal, the window, HTML and PDF."""
