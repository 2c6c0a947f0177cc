"""The structure of a breast, which is drawn first and on which the generator paints tissue."""
