"""How kernels are compiled: numba's options, the cache, SIMD and the layout of structs."""
