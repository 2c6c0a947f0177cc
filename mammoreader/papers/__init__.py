"""Each paper's experiment, run on real data, with its table beside ours."""
