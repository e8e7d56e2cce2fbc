"""Reads Javadoc pages and generates a Python package with compiled kernels.

The public interface is the `pagebind` command. The modules in this package are internal.
"""
