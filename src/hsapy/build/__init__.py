"""Builds what the package holds besides Python: the library, its headers and the quick tier's routines."""
