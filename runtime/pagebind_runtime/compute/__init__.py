"""The thread pool, memory, SIMD headers and hand-written kernels, over plain arrays."""
