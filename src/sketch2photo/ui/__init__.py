"""The drawing page: `studio` makes the pictures, `server` speaks HTTP, and `page/` runs in the browser."""
