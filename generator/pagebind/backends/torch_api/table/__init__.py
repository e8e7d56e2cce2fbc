"""The table of Tensor's operations: each entry, and the spellings that the pages give it."""
