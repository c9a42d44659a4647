"""Helpers for pictures and their tensors."""
