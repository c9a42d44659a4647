"""Translating a folder: labels, resuming, sharing the work among ranks, and reporting."""
