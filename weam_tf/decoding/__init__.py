"""The logic of search, written once for TensorFlow's graphs and for NumPy.

Each function takes `xp`, the operations to compute with: `ops.arrays` or `decoding.arrays`.
"""
