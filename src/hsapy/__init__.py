"""An HSA platform that needs no AMD GPU."""
