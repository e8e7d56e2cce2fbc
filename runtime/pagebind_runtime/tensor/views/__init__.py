"""Operations that give the same memory under another shape."""
