"""BRIG, the binary form of HSAIL, and the module model that it shares with the text form."""
