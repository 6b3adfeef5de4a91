"""The HSA core interface, versions 1.0 and 1.1: `hsa.h`."""
