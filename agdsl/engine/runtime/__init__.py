"""Every use of Numba's extension API, and the cache of machine code."""
