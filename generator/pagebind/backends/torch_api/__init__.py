"""What the two back ends of PyTorch's pages share: the specs, their binding, and the pages' face."""
