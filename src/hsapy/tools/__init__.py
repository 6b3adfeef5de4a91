"""Tools for those who test and debug kernels."""
