"""What a page is told, as data for JSON."""
