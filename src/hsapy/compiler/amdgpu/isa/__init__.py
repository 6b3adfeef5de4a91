"""Instruction encodings: from bytes to `Instruction`, and from that to text."""
