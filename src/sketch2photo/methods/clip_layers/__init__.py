"""CLIP style-content arithmetic on layers of pixels: a subject over a backdrop."""
