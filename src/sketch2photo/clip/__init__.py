"""What pictures and words mean to CLIP."""
