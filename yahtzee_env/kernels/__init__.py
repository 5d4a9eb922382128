"""The solver's inner loops, compiled by Numba. Start with `turn.py`.

A kernel is a compiled function that Python calls, and a helper is one that kernels call. Kernels take the
rules' lookup tables as the argument `t`, write their results into arrays that they are given, and release
the GIL. Threads come from the standard library, since Numba's own do not survive a fork or, on some
systems, two callers at once.
"""
