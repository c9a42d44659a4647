"""How the work runs: devices, precision, random draws, loaded models and safe writes."""
