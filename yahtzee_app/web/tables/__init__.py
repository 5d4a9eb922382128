"""A table's state: what is stored of it, and who has it open."""
