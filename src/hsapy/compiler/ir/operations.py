"""The operations that each back end implements in its own way. The pure ones are in `arithmetic`."""

from hsapy.compiler.ir.operation import Operation

CONSTANT = Operation("constant", "fixed", 0, "The attribute, an unsigned bit pattern.")
UNDEFINED = Operation("undefined", "fixed", 0, "Any bit pattern; like a constant, it belongs to no block.")
PHI = Operation("phi", "read", -1, "One operand for each predecessor in the attribute, a list of blocks.")
GET = Operation("get", "read", 0, "What the attribute, a Variable, holds.")
SET = Operation("set", "effect", 1, "Stores the operand in the attribute, a Variable.")

# Where the wave is. Work-items fill waves in order, x fastest, by the actual size of a partial group.
LAUNCH = Operation("launch", "fixed", 0, "A field of Launch; the attribute is its name and an element's index.")
SYMBOL = Operation("symbol", "fixed", 0, "The 64-bit entry of Launch.symbols that the attribute indexes.")
GROUP_ID = Operation("group_id", "fixed", 0, "In the dimension that the attribute gives.")
LOCAL_ID = Operation("local_id", "fixed", 0, "As group_id; undefined where there is no work-item.", uniformity="never")
WAVE_ID = Operation("wave_id", "fixed", 0, "The wave's number in its group.")
LANE_ID = Operation("lane_id", "fixed", 0, "The lane's number in its wave.", uniformity="never")
UNIT = Operation("unit", "read", 0, "The number of the compute unit.")

# Across lanes. Lane numbers have 32 bits and are taken modulo the wave size.
ACTIVE = Operation("active", "wave", 0, "True in the lanes that are here (see `model`).", uniformity="never")
BALLOT = Operation("ballot", "wave", 1, "A bit for each lane of the mask.", uniformity="always", masked=True)
LANE_BIT = Operation("lane_bit", "fixed", 1, "This lane's bit of a uniform ballot.", uniformity="never")
ANY = Operation("any", "wave", 1, "Whether the mask has a lane.", uniformity="always", masked=True)
OCCUPIED = Operation(
    "occupied",
    "wave",
    1,
    "As any, for a branch that only skips or repeats work under that mask. Lanes do not communicate through it.",
    uniformity="always",
    masked=True,
)
FIRST_LANE = Operation(
    "first_lane", "wave", 2, "(value, mask): from the mask's lowest lane, or lane 0.", uniformity="always", masked=True
)
READ_LANE = Operation("read_lane", "wave", 2, "(value, uniform lane)", uniformity="always")
WRITE_LANE = Operation("write_lane", "fixed", 3, "(old, uniform lane, uniform new)", uniformity="never")
PERMUTE = Operation("permute", "wave", 2, "(value, lane): each lane reads the lane that it names.")

# A matrix product has several results, so its own value serves only to name it. It needs the wave form.
PRODUCT = Operation("product", "read", -1, "(A, B, C), as the attribute, a Product, says.", uniformity="never")
PART = Operation(
    "part", "read", 1, "(the block's latest product): the value of D that the attribute indexes.", uniformity="never"
)

# Memory: 8 to 64 bits, atomics 32 or 64. The attribute is an Access. Lanes take their turns in rising order,
# and what a lane outside the mask reads is undefined. Nothing private is uniform.
LOAD = Operation("load", "read", 2, "(address, mask)", masked=True)
STORE = Operation("store", "effect", 3, "(address, value, mask)", masked=True)
ATOMIC = Operation("atomic", "effect", 3, "(address, operand, mask): the old value.", uniformity="never", masked=True)
COMPARE_SWAP = Operation(
    "compare_swap", "effect", 4, "(address, expected, new, mask): the old value.", uniformity="never", masked=True
)
FENCE = Operation(
    "fence",
    "effect",
    0,
    "Sequentially consistent, for the attribute: 'wave' (whose lanes meet there), 'group', 'agent' or 'system'.",
)

# Control
BARRIER = Operation("barrier", "effect", 0, "Waits for the waves of the group that have not ended; a group fence too.")
PAUSE = Operation(
    "pause", "effect", 0, "Lets other waves, groups and queues run: now and then, or if the attribute is true, now."
)
TRAP = Operation(
    "trap",
    "effect",
    3,
    "(64-bit detail, detail, mask): if any lane, ends the dispatch with the attribute, a Trap.",
    masked=True,
)
OBSERVE = Operation(
    "observe",
    "effect",
    -1,
    "(address, uniform CheckState, uniform party, each piece of data, mask): shows the checks an access. The attribute "
    "is the observation of `abi.checks`. If that is speculative, gives a bit for each lane that read unwritten memory.",
    uniformity="always",
    masked=True,
)
SERVICE = Operation(
    "service",
    "effect",
    3,
    "(64-bit a, b, mask): each lane calls the attribute, a Service.",
    uniformity="never",
    masked=True,
)
