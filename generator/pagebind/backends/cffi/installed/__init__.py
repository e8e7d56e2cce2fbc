"""What the compiler and the linker say of the installed library: whether a name exists, and its type."""
