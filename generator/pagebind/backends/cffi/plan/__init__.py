"""Turns a binding into the files of a package."""
