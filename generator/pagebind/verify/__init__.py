"""Diff-tests modules and functions against an oracle, which a back end supplies."""
