"""The default engine: 8-bit matrix products on ONNX Runtime, and the rest compiled by Numba."""
