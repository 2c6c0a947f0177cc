"""CSV and workbooks, in and out."""
