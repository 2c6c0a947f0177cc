"""Patients, exams and views, with labels, lesions and splits: the one reader of image sets."""
