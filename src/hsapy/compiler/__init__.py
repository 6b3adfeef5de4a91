"""Turns HSAIL, AMD machine code and Python kernels into code that an agent runs."""
