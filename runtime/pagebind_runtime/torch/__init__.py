"""What PyTorch builds on tensors: modules, optimizers, data and files, on both faces."""
