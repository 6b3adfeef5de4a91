"""The control process: the logic of the C interface, as ordinary Python.

`hsa_init` waits while this package starts. Modules on that path import neither `typing` nor `enum`.
"""
