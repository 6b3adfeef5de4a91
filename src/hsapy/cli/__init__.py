"""The `hsapy` command. Each subcommand is a module here, with a `command`."""
