"""What a preset's pages say: the names, and which headers and libraries have them."""
