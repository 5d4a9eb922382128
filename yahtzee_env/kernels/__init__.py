"""The compiled code.

Kernels take their tables as arguments, allocate nothing and release the GIL. Threads come from the
standard library, since Numba's own do not survive a fork or, on some systems, two callers at once.
"""
