"""`python -m hsapy` is the `hsapy` command."""

from .cli.main import main

main(prog_name="hsapy")
