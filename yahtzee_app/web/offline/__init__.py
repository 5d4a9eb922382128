"""The page with no server: Python exports its tables and words here, and `page/offline/` plays from them."""
