"""Operations that compute over arrays, and state their own gradients."""
