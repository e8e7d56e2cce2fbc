"""The `libtorch` back end: the API of PyTorch's pages on the installed libtorch."""
