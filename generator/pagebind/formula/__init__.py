"""Turns the text of a formula into the statements of its kernels.

    text --parse--> one graph for each choice of flags --gradient--> its backward graph --lower--> statements

docs/formulas.md describes the language.
"""
