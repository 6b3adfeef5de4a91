"""Code objects, and the executables that they are loaded into."""
