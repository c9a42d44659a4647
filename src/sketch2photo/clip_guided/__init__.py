"""CLIP style-content arithmetic: one loop, on a VQGAN's latent or on layers of pixels."""
