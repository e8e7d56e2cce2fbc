"""Turns a library's Javadoc into a typed Python package that runs.

The public interface is the `pagebind` command. The modules in this package are internal.
"""
