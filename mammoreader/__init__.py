"""Design, run and analyse blinded mammography reader studies."""

__version__ = "0.1.0"
