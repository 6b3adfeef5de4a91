"""Every environment variable that hsapy reads. An empty variable counts as unset."""

import os

from .cores import usable_cores

# The interpreter for the control process. The native core reads it, and otherwise uses the one it was installed for.
PYTHON_VARIABLE = "HSAPY_PYTHON"
# These two are set by `hsapy run`, for the processes that it starts.
FINDINGS_VARIABLE = "HSAPY_FINDINGS"
DEADLINE_VARIABLE = "HSAPY_DEADLINE"
DISPATCH_TIMEOUT_VARIABLE = "HSAPY_DISPATCH_TIMEOUT"
SUPPRESSIONS_VARIABLE = "HSAPY_SUPPRESSIONS"

TIERS = ("auto", "quick", "optimised")
_UNITS = {"K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}


class SettingError(ValueError):
    """A variable has a value that makes no sense."""

    def __init__(self, variable: str, expected: str) -> None:
        super().__init__(f"{variable} is {os.environ.get(variable)!r}, but must be {expected}")


def agents() -> list[str]:
    """HSAPY_AGENTS: the kernel agents, parted by commas. A name may repeat."""
    return [name.strip().lower() for name in (_text("HSAPY_AGENTS") or "gfx1100").split(",")]


def agents_chosen() -> bool:
    return bool(_text("HSAPY_AGENTS"))


def xnack() -> bool:
    """HSA_XNACK: as for AMD's runtime, 1 turns `xnack` on for the agents that have that feature."""
    return _text("HSA_XNACK") == "1"


def threads() -> int:
    """HSAPY_THREADS: how many threads run kernels. By default, one for each core that the process may use."""
    return _number("HSAPY_THREADS", 1, 1024) or usable_cores()


def tier() -> str:
    """HSAPY_TIER: `quick` or `optimised` keeps every kernel on that tier; `auto` chooses by the work done."""
    chosen = _text("HSAPY_TIER").lower() or "auto"
    if chosen not in TIERS:
        raise SettingError("HSAPY_TIER", "one of " + ", ".join(TIERS))
    return "optimised" if debugging() else chosen


def cache_dir() -> str:
    """HSAPY_CACHE_DIR: where compiled kernels are kept. By default, under the user's cache folder."""
    if folder := _text("HSAPY_CACHE_DIR"):
        return os.path.abspath(os.path.expanduser(folder))
    # The XDG rule. Importing platformdirs for it takes a hundred times as long as loading a cached kernel.
    home = _text("XDG_CACHE_HOME")
    return os.path.join(home if os.path.isabs(home) else os.path.expanduser("~/.cache"), "hsapy")


def compute_units() -> int | None:
    """HSAPY_COMPUTE_UNITS: the count that kernel agents report, in place of their target's."""
    return _number("HSAPY_COMPUTE_UNITS", 2, 1024)  # HIP halves the count on some targets, and divides by it.


def memory() -> int | None:
    """HSAPY_MEMORY: each kernel agent's memory, in place of its target's. Bytes, or a number and K, M, G or T."""
    text = _text("HSAPY_MEMORY").upper().removesuffix("B").removesuffix("I")
    if not text:
        return None
    digits, unit = (text[:-1].strip(), _UNITS[text[-1]]) if text[-1] in _UNITS else (text, 1)
    if not digits.isdecimal() or not 2**20 <= int(digits[:20]) * unit <= 2**45:
        raise SettingError("HSAPY_MEMORY", "a size from 1M to 32T")
    return int(digits) * unit


def checking() -> bool:
    """HSAPY_CHECK: 1 checks every kernel that runs on the CPU."""
    return bool(_number("HSAPY_CHECK", 0, 1))


def seed() -> int:
    """HSAPY_SEED: decides the order in which a checked group's waves take their turns."""
    return _number("HSAPY_SEED", 0, 2**32 - 1) or 0


def suppressions() -> str:
    """HSAPY_SUPPRESSIONS: a file that lists the findings to leave out."""
    return _text(SUPPRESSIONS_VARIABLE)


def enable_checks(chosen_seed: int | None, suppressions_file: str | None) -> None:
    """For this process and its children. A seed that is given neither here nor by HSAPY_SEED is drawn at random."""
    os.environ["HSAPY_CHECK"] = "1"
    if chosen_seed is not None or not _text("HSAPY_SEED"):
        os.environ["HSAPY_SEED"] = str(int.from_bytes(os.urandom(2)) if chosen_seed is None else chosen_seed)
    if path := suppressions_file or suppressions():
        os.environ[SUPPRESSIONS_VARIABLE] = os.path.abspath(path)


def findings_folder() -> str:
    return _text(FINDINGS_VARIABLE)


def deadline() -> int | None:
    """In nanoseconds of the monotonic clock."""
    return _number(DEADLINE_VARIABLE, 1, 2**63 - 1)


def dispatch_timeout() -> float:
    """HSAPY_DISPATCH_TIMEOUT: the seconds after which a dispatch fails. By default 0, for no limit."""
    text = _text(DISPATCH_TIMEOUT_VARIABLE) or "0"
    if not text.replace(".", "", 1).isdecimal() or float(text) > 2**31:
        raise SettingError(DISPATCH_TIMEOUT_VARIABLE, "a number of seconds")
    return float(text)


def debugging() -> bool:
    """HSAPY_DEBUG: 1 shows kernels to gdb and perf. They then run on the optimising tier from the start."""
    return bool(_number("HSAPY_DEBUG", 0, 1))


def core_folder() -> str:
    """HSAPY_CORE_DIR: a folder in which a kernel's fault leaves a core file. By default none is written."""
    return _text("HSAPY_CORE_DIR")


def keeping_registers() -> bool:
    """Checks and counters would take the copy of the registers for the kernel's own memory."""
    return bool(core_folder()) and not checking() and not counting()


def tool_libraries() -> list[str]:
    """HSA_TOOLS_LIB: libraries that use AMD's interface for tools, parted by spaces and quoted as in a shell."""
    if not _text("HSA_TOOLS_LIB"):
        return []
    import shlex

    try:
        return shlex.split(_text("HSA_TOOLS_LIB"))
    except ValueError:
        raise SettingError("HSA_TOOLS_LIB", "a list of libraries whose quotes are closed") from None


def enable_recording(folder: str, *, calls: bool, counts: bool) -> None:
    """`hsapy run` asks this of the processes that it starts, for `--trace` and `--profile`."""
    os.environ.update(HSAPY_RECORD_FOLDER=folder, HSAPY_RECORD_CALLS="1" * calls, HSAPY_RECORD_COUNTS="1" * counts)


def trace_folder() -> str:
    return _text("HSAPY_RECORD_FOLDER")


def tracing_calls() -> bool:
    return bool(_text("HSAPY_RECORD_CALLS"))


def counting() -> bool:
    """Checks would take the counters for the kernel's own memory."""
    return bool(_text("HSAPY_RECORD_COUNTS")) and not checking()


def check() -> None:
    """Raise `SettingError` now for whatever would raise it later."""
    for setting in (
        threads,
        tier,
        compute_units,
        memory,
        checking,
        seed,
        deadline,
        dispatch_timeout,
        debugging,
        tool_libraries,
    ):
        setting()


def _text(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _number(variable: str, least: int, most: int) -> int | None:
    text = _text(variable)
    if not text:
        return None
    if not text.isdecimal() or not least <= int(text[:20]) <= most:
        raise SettingError(variable, f"a whole number from {least} to {most}")
    return int(text)
