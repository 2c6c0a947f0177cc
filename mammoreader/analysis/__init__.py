"""From reads to findings: the primary endpoint, and everything reported beside it."""
