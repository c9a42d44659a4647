"""The drawing page: `server` speaks HTTP, `worker` makes the pictures, and `page/` runs in the browser."""
