"""Speed, measured on full-size models with random weights: time does not depend on them, and nothing downloads."""
