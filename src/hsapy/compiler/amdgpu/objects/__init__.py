"""Code objects: the ELF files that hold AMD kernels, and the bundles that hold those."""
