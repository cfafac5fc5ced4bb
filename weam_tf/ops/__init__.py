"""Tensor operations that depend on no model: custom gradients, loops, random bits and top-k."""
