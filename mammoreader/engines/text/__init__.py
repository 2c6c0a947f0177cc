"""Finding burned-in text with a trained detector and recogniser. It needs no torch."""
