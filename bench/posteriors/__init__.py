"""Posteriors with known answers, and the scoring of runs on them."""
