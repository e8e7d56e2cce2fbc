"""Operations that are a few lines over other operations."""
