"""A clinic's exams, measured for arterial calcification, corrected, confirmed and filed. No Qt."""
