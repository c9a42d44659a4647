"""Scoring folders of photos against their sketches. Nothing that makes pictures may import from here."""
