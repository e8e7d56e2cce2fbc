"""Diff-tests a package against its specs, PyTorch and libtorch."""
