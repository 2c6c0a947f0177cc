"""The dialogs through which the window reaches a PACS."""
