"""Scoring a folder of photos against their sketches."""
