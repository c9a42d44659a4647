"""Training the planner and the painter of `clip-layers`. See `weights/README.md`."""
