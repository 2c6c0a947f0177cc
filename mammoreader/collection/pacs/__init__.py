"""A PACS as a source of exams and a place for results. Nothing here connects unasked."""
