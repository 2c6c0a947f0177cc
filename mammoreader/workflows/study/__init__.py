"""Building, following and opening studies."""
