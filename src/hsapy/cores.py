"""How many cores a process may keep busy."""

import os

CGROUP_ROOT = "/sys/fs/cgroup"
CGROUPS = "/proc/self/cgroup"
_VERSION_1 = "cpu", ("cpu.cfs_quota_us", "cpu.cfs_period_us")  # Where control groups keep their quotas.
_VERSION_2 = "", ("cpu.max",)


def usable_cores() -> int:
    """Those that the process may run on, but no more than the quota of any control group that holds it pays for."""
    cores = len(os.sched_getaffinity(0))
    for paths in _quota_files():
        try:
            quota, period = (int(word) for path in paths for word in _words_in(path))
        except OSError, ValueError:  # Where there is no quota, version 2 says "max", and version 1 says -1.
            continue
        if quota > 0:
            cores = min(cores, -(-quota // period))
    return cores


def _quota_files() -> list[list[str]]:
    """A container may see its own group as the root, whatever its path is said to be."""
    found = []
    for entry in _words_in(CGROUPS) if os.path.exists(CGROUPS) else ():
        controllers, _, group = entry.partition(":")[2].partition(":")
        if not controllers or "cpu" in controllers.split(","):
            mount, names = _VERSION_1 if controllers else _VERSION_2
            parts = group.rstrip("/").split("/")
            places = ("/".join((mount, *parts[1:depth])) for depth in range(1, len(parts) + 1))
            found += [[f"{CGROUP_ROOT}/{place}/{name}" for name in names] for place in places]
    return found


def _words_in(path: str) -> list[str]:
    with open(path) as file:
        return file.read().split()
