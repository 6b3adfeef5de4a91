"""The `hsapy` command, which is also `python -m hsapy`."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        from .cli._running import run_if_plain

        run_if_plain(sys.argv[2:])
    from .cli import main as command

    command.main(prog_name="hsapy")


if __name__ == "__main__":
    main()
