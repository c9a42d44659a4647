"""Where each model comes from, and how its weights are fetched, checked, stored and loaded."""
