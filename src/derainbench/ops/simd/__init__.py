"""What Numba kernels are written with: explicit vectors, their functions, and threads."""
