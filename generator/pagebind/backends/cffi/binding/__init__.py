"""Joins the pages to the installed library. Names come from the first, and types from the second."""
