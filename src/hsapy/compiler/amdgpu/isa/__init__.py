"""Instruction encodings: from bytes to `Instruction`, and from that to text."""

LONGEST = 12  # Bytes in an instruction.
