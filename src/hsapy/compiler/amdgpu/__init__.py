"""AMD GPU machine code, from the bytes of a code object to IR."""
