"""`verify --against specs` for the package of a C library."""
