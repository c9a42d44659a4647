"""The drawing page: `worker` makes the pictures, `server` speaks HTTP, and `page/` runs in the browser."""
