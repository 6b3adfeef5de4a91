"""HSAIL's text form (PRM chapters 4 and 19): the parser and the disassembler."""
