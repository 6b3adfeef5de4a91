"""The C interface, stated once."""
