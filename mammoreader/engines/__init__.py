"""The networks: synthesis, arterial calcification and classification."""
