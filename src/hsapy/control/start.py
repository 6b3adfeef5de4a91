"""The script that the native core runs, under `python -I`, to start the control process."""

import os
import sys

if __name__ == "__main__":
    holder = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    if holder not in sys.path:
        sys.path.insert(0, holder)  # This copy of the package belongs to the library, whatever else is installed.

    from hsapy.abi import wire

    os.set_inheritable(wire.ROOT, False)
    # A Python that was built for an old libc, as conda's are, closes a range one number at a time.
    for inherited in map(int, os.listdir("/proc/self/fd")):
        if inherited > wire.ROOT:
            os.closerange(inherited, inherited + 1)  # The listing's own is closed already.

    from hsapy.control import server

    server.main()
