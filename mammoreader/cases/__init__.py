"""A collection and the engines in, a study's cases out: sampling, arms, findings, the audit."""
