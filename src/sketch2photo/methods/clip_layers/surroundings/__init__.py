"""All that lies behind the things: sky, distance and ground, and the light that they give."""
