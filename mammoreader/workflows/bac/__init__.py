"""Finding, correcting and learning arterial calcification."""
