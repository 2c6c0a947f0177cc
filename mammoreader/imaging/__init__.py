"""Image files in, `Mammogram` out, and how one is shown."""
