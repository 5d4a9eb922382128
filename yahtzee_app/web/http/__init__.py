"""The HTTP edge: where the server listens, what it lets in, and its routes."""
