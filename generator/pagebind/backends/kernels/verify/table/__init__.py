"""Compares the table of operations with PyTorch, and its gradients with finite differences."""
