"""Reader-study statistics: arrays in, results out."""
