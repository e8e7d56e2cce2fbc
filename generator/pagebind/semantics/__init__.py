"""What the pages leave out (defaults, checks, formulas, printing), read from TOML."""
