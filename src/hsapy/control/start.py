"""The script that the native core runs, under `python -I`, to start the control process."""

import os
import sys

if __name__ == "__main__":
    holder = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    if holder not in sys.path:
        sys.path.insert(0, holder)  # This copy of the package belongs to the library, whatever else is installed.

    from hsapy.abi import wire

    os.set_inheritable(wire.ROOT, False)
    os.closerange(wire.ROOT + 1, 2**31 - 1)

    from hsapy.control import server

    server.main()
