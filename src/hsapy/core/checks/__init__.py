"""What the core does for `--check`. See `hsapy.abi.checks`."""
