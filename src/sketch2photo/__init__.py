"""Turn a sketch into a photo with pretrained models."""
