"""What the tests, the benchmarks and the docs' pictures share. It is not in the wheel."""
