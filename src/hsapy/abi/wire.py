"""How the native core, inside the client, talks to the control process.

The core starts the control process, which runs `hsapy.control.server.main()` with the root socket
(SOCK_SEQPACKET) as descriptor `ROOT`. Its environment and directory are the client's, less the variables
that steer the loader and Python. It must exit as soon as the root socket closes. On that socket arrive:

1. the names of the library's functions, parted by spaces: every function of the C interface, and the helpers;
2. their addresses in the client, as native 64-bit words in the same order;
3. then, for each new channel, one byte with the channel's stream socket attached (SCM_RIGHTS).

A channel carries one call at a time: a `REQUEST`, and then `ORDER`s the other way until `DONE`. Orders may be
sent in one batch, and run on the client thread that made the call. A callback that calls the library again
takes another channel. If an order names memory that the client cannot reach, the core closes the channel
and the call returns HSA_STATUS_ERROR_INVALID_ARGUMENT.

The core answers for itself whatever `hsapy.core` defines, and says "not initialized" for every call before
`hsa_init`. Only the first `hsa_init` and the last `hsa_shut_down` are sent on. Requests whose names start
with `hsapy_` are private: the core's own, and those of the Python API's extension table.

Helpers to `CALL`:

    core_syscall(number, a, b, c, d, e, f)   a system call in the client; gives its result, or -errno
    core_allocate(size)                      zeroed memory aligned to 64, or 0
    core_free(address)
    core_string_length(address)              -1 if the string is unreadable
    core_timestamp()                         the system timestamp, `TIMESTAMP_HZ` ticks a second
    core_forget_kernels(start, end)          drop the compiled code of kernel objects in this range

Descriptors never cross the socket: files are opened, read and mapped in the client, by `core_syscall`.
"""

ROOT = 3
GREETING_BYTES = 65536  # Neither of the root socket's first two messages is longer.

NAME_BYTES = 88
REQUEST_WORDS = 12
SCRATCH_BYTES = 1024
# The function's name, padded with NULs; the address of SCRATCH_BYTES that are the handler's until DONE; and the
# arguments. Each is its bits, zero-extended, except that a structure of over 8 bytes is passed as its address.
REQUEST = f"={NAME_BYTES}sQ{REQUEST_WORDS}Q"

ORDER_WORDS = 8
ORDER = f"=QQ{ORDER_WORDS}Q"  # Its kind, a target, and arguments.

DONE = 0  # The call returns `target`.
WRITE = 1  # The `arguments[0]` bytes that follow go to address `target`.
READ = 2  # The core sends the `arguments[0]` bytes at address `target`.
CALL = 3  # The core calls function `target` with the arguments, and sends the 8 bytes of the result register.
CALL_QUIETLY = 4  # The same, but nothing is sent.

PASS_ON = 2**32  # From a function of the core in place of a status: the control process is to answer this call.

TIMESTAMP_HZ = 1_000_000_000  # The system timestamp is CLOCK_MONOTONIC, and every agent's clock is the same.
