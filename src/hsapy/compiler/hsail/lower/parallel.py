"""Barriers, fbarriers and cross-lane instructions (PRM 9)."""

from collections.abc import Callable

from hsapy.compiler.hsail.brig.model import Fbarrier, Instruction, Operand
from hsapy.compiler.hsail.lower.context import Context, elements_of
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.ir import Builder, Value

# An fbarrier is one word of group memory: a byte that counts member waves, one that counts those that have
# arrived, and above them the number of times that all have.
_MEMBER, _ARRIVAL, _ROUND = 1, 1 << 8, 1 << 16


@translates("barrier")
def _barrier(t: Context, i: Instruction) -> None:
    t.meet()
    t.b.barrier()


@translates("wavebarrier")
def _wave_barrier(t: Context, i: Instruction) -> None:
    t.meet()
    t.b.fence("wave")


def _fbarrier(t: Context, operand: Operand) -> Value:
    if isinstance(operand, Fbarrier):
        return t.b.constant(32, t.layout.offsets[t.program.resolve(operand)])
    return t.read(operand, 32)


@translates("ldf")
def _fbarrier_address(t: Context, i: Instruction) -> None:
    t.write(i.operands[0], _fbarrier(t, i.operands[1]))


@translates("initfbar", "releasefbar")
def _reset_fbarrier(t: Context, i: Instruction) -> None:
    t.b.store("group", _fbarrier(t, i.operands[0]), t.b.constant(32, 0), coherent=True)


@translates("joinfbar", "leavefbar", "arrivefbar", "waitfbar")
def _use_fbarrier(t: Context, i: Instruction) -> None:
    t.meet()
    b, step = t.b, {"joinfbar": _MEMBER, "leavefbar": -_MEMBER}.get(i.opcode, _ARRIVAL)
    address = b.first_lane(_fbarrier(t, i.operands[0]))

    def advance(old: Value) -> Value:
        new = b.add(old, step)
        arrived = b.and_(new, _ROUND - _ARRIVAL)
        complete = b.eq(b.lshr(arrived, 8), b.and_(new, _ARRIVAL - 1))
        return b.select(complete, b.add(b.sub(new, arrived), _ROUND), new)

    b.fence("group")
    before = _update_once_for_wave(b, address, advance)
    if i.opcode == "waitfbar":
        with b.repeat_while(lambda: b.ult(b.xor(b.load("group", 32, address, coherent=True), before), _ROUND)):
            b.sleep()
        b.fence("group")


def _update_once_for_wave(b: Builder, address: Value, change: Callable[[Value], Value]) -> Value:
    """Gives the old word."""
    attempt, after = b.new_block(), b.new_block()
    b.jump(attempt)
    b.start(attempt)
    old = b.first_lane(b.load("group", 32, address, coherent=True))
    leader = b.eq(b.lane_id(), b.first_lane(b.lane_id()))
    b.branch(b.eq(b.first_lane(b.compare_swap("group", address, old, change(old), leader)), old), after, attempt)
    b.start(after)
    return old


def _meet_lanes(t: Context, i: Instruction) -> None:
    t.meet(whole_wave=not i.width.isdigit() or int(i.width) >= t.wave_size)


@translates("activelanecount")
def _count_lanes(t: Context, i: Instruction) -> None:
    _meet_lanes(t, i)
    t.write(i.operands[0], t.b.popcount(t.b.ballot(t.read(i.operands[1], 1))))


@translates("activelaneid")
def _rank_lane(t: Context, i: Instruction) -> None:
    _meet_lanes(t, i)
    b = t.b
    earlier = b.sub(b.shl(b.constant(t.wave_size, 1), b.lane_id()), 1)
    t.write(i.operands[0], b.popcount(b.and_(b.ballot(b.active()), earlier)))


@translates("activelanemask")
def _mask_lanes(t: Context, i: Instruction) -> None:
    _meet_lanes(t, i)
    lowest, *others = elements_of(i.operands[0])
    t.write(lowest, t.b.ballot(t.read(i.operands[1], 1)))
    for register in others:
        t.write(register, t.b.constant(64, 0))


@translates("activelanepermute")
def _permute_lanes(t: Context, i: Instruction) -> None:
    _meet_lanes(t, i)
    b, (destination, source, lane_operand, identity, use_identity) = t.b, i.operands
    lane = t.read(lane_operand, 32)
    receives = b.and_(b.resize(b.lshr(b.ballot(b.active()), lane), 1), b.not_(t.read(use_identity, 1)))
    results = []
    for word, fallback in zip(t.read_words(source, i.type.bits), t.read_words(identity, i.type.bits), strict=True):
        sent = b.permute(b.resize(word, max(word.bits, 32)), lane)
        results.append(b.select(receives, b.resize(sent, word.bits), fallback))
    t.write_parts(destination, results)
