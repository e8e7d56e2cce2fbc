"""Tensor operations over NumPy. Most serve both as a function and, through `methods`, as a method."""
