"""Branch conditions, waits, fences, messages and the hardware registers."""

from collections.abc import Callable

from hsapy.abi.apertures import GROUP_APERTURE, PRIVATE_APERTURE
from hsapy.abi.launch import Service
from hsapy.compiler.amdgpu.isa.instruction import M0, VCC, Instruction
from hsapy.compiler.amdgpu.registers import Unsupported
from hsapy.compiler.amdgpu.semantics.registry import handles, names
from hsapy.compiler.amdgpu.wave import DENORMALS, DX10_CLAMP, F16_OVERFLOW, IEEE, ROUNDING, Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.ir.operations import CONSTANT

DEBUG_TRAP = 3

# Hints, and waits for what is already done: every instruction here completes before the next.
IGNORED = frozenset(
    names("""
    s_{nop,delay_alu,clause,setprio,set_inst_prefetch_distance,version,wakeup,wait_idle,wait_event,icache_inv}
    s_waitcnt{,_depctr,_vmcnt,_expcnt,_lgkmcnt} s_{inc,dec}perflevel s_ttracedata{,_imm} v_nop v_pipeflush ds_nop
    """)
)

# The translator swaps the targets of s_cbranch_scc0 and s_cbranch_execz.
BRANCH_CONDITIONS: dict[str, Callable[[Wave], Value]] = {
    "s_branch": lambda w: w.true,
    **dict.fromkeys(names("s_cbranch_scc{0,1}"), Wave.scc),
    **dict.fromkeys(names("s_cbranch_exec{z,nz}"), lambda w: w.occupied(w.lanes())),
    "s_cbranch_vccz": lambda w: w.eq(w.mask_bits(VCC), 0),
    "s_cbranch_vccnz": lambda w: w.ne(w.mask_bits(VCC), 0),
    **dict.fromkeys(names("s_cbranch_cdbg{sys,user,sys_or_user,sys_and_user}"), lambda w: w.false),
}

_INTERRUPT, _RELEASE_VECTOR_REGISTERS, _GET_DOORBELL, _GET_REAL_TIME = 1, 3, 128, 131
_MODE, _STATUS, _CDNA_PLACE, _MEMORY_BASES, _PLACE, _SHADER_CYCLES = 1, 2, 4, 15, 23, 29
_FLOAT_MODE = ROUNDING | DENORMALS | DX10_CLAMP | IEEE | F16_OVERFLOW


@handles("s_barrier")
def _barrier(w: Wave, _: Instruction) -> None:
    if w.kernel.checked:
        w.service(Service.CHECK, mask=w.lanes())  # Tells the checks which lanes are here.
    w.barrier()


@handles("s_sleep")
def _sleep(w: Wave, _: Instruction) -> None:
    w.sleep()


@handles("s_waitcnt_vscnt")
def _wait_for_stores(w: Wave, instruction: Instruction) -> None:
    """This is how a release is spelled, for any scope. Before a barrier it is the group's, which the barrier gives."""
    following = w.generation.decode(w.program.code.fetch(w.address + instruction.size))
    if following is None or following.opcode.meaning != "s_barrier":
        w.fence("system")


@handles("buffer_gl0_inv")
def _acquire_for_group(w: Wave, _: Instruction) -> None:
    w.fence("group")


@handles("buffer_gl1_inv s_{gl1,dcache}_inv s_dcache_wb")
def _acquire(w: Wave, _: Instruction) -> None:
    w.fence("system")


def _call_once(w: Wave, service: Service, argument: Value | int = 0) -> Value:
    return w.read_lane(w.service(service, argument, 0, w.eq(w.lane_id(), 0)), 0)


@handles("s_sendmsg")
def _send_message(w: Wave, instruction: Instruction) -> None:
    message = instruction.immediate & 0xFF
    if message == _INTERRUPT:
        _call_once(w, Service.INTERRUPT, w.resize(w.field(w.scalar(M0), 0, 24), 64))
    elif message != _RELEASE_VECTOR_REGISTERS:
        raise Unsupported(f"message {message} is for graphics or the trap handler")


@handles("s_sendmsg_rtn_b{32,64}")
def _ask(w: Wave, instruction: Instruction) -> None:
    if instruction.immediate == _GET_REAL_TIME:
        answer = _call_once(w, Service.CLOCK)
    elif instruction.immediate == _GET_DOORBELL:
        answer = w.constant(64, 0)
    else:
        raise Unsupported(f"message {instruction.immediate} is for the trap handler")
    w.set_scalar(instruction.destination, answer if instruction.opcode.result == "b64" else w.low(answer))


@handles("s_mem{,real}time")
def _read_clock(w: Wave, instruction: Instruction) -> None:
    w.set_scalar(instruction.destination, _call_once(w, Service.CLOCK))


def _register_field(instruction: Instruction) -> tuple[int, int, int]:
    """The hardware register, and the offset and mask of the field."""
    offset, width = instruction.immediate >> 6 & 31, (instruction.immediate >> 11) + 1
    return instruction.immediate & 63, offset, (1 << width) - 1 << offset & 0xFFFFFFFF


def _hardware_register(w: Wave, register: int) -> Value:
    if register == _MODE:
        return w.constant(32, w.mode)
    if register == _SHADER_CYCLES:
        return w.field(w.low(_call_once(w, Service.CLOCK)), 0, 20)
    if register == _MEMORY_BASES:
        return w.constant(32, GROUP_APERTURE | PRIVATE_APERTURE >> 16)
    if register == _PLACE:  # The unit is spread over the numbers of the work-group processor and the engine.
        return w.or_(w.shl(w.field(w.unit(), 0, 4), 10), w.shl(w.field(w.unit(), 4, 3), 18))
    if register == _CDNA_PLACE:
        return w.or_(w.shl(w.field(w.unit(), 0, 4), 8), w.shl(w.field(w.unit(), 4, 3), 13))
    if register == _STATUS:
        return w.resize(w.scc(), 32)
    return w.constant(32, 0)  # The rest describe allocation and exceptions, which have no counterpart here.


@handles("s_getreg_b32")
def _get_register(w: Wave, instruction: Instruction) -> None:
    register, offset, mask = _register_field(instruction)
    w.set_scalar(instruction.destination, w.lshr(w.and_(_hardware_register(w, register), mask), offset))


def mode_choices(w: Wave, instruction: Instruction) -> tuple[Value, set[int]]:
    """The float mode after s_setreg, and the values to be ready for.

    Those are the kernel's first mode and, of the rounding or else the denormal bits written, every setting.
    """
    register, offset, mask = _register_field(instruction)
    mask &= _FLOAT_MODE if register == _MODE else 0
    kept = w.mode & ~mask
    mode = w.or_(w.and_(w.shl(w.read(instruction.sources[0]), offset), mask), kept)
    if mode.operation is CONSTANT:
        return mode, {mode.attribute}
    free = mask & ROUNDING or mask & DENORMALS
    return mode, {w.mode & ~free | setting & free for setting in range(256)} | {kept | w.descriptor.mode & mask}


@handles("s_setreg_imm32_b32")
def _set_register(w: Wave, instruction: Instruction) -> None:
    (w.mode,) = mode_choices(w, instruction)[1]


@handles("s_round_mode")
def _set_rounding(w: Wave, instruction: Instruction) -> None:
    w.mode = w.mode & ~ROUNDING | instruction.immediate & ROUNDING


@handles("s_denorm_mode")
def _set_denormals(w: Wave, instruction: Instruction) -> None:
    w.mode = w.mode & ~DENORMALS | instruction.immediate << 4 & DENORMALS
