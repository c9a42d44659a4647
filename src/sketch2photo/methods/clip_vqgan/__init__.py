"""CLIP style-content arithmetic on a VQGAN's latent, as its paper describes it."""
