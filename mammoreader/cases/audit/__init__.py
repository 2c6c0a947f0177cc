"""The fairness audit: does anything other than anatomy separate the arms of a study?"""
