"""The `kernels` back end: PyTorch's API on generated C."""
