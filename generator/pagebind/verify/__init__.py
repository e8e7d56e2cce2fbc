"""Diff-tests a generated package against its specs, PyTorch and libtorch."""
