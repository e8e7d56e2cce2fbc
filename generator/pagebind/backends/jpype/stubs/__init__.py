"""Spells those classes as Python stubs."""
