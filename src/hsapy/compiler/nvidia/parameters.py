"""Reads the launch's parameter."""

import ctypes

from hsapy.abi.cuda_launch import Parameters
from hsapy.abi.launch import Launch
from hsapy.compiler.cpu.fields import Layout, locate
from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.section import Section

ARGUMENTS = ctypes.sizeof(Parameters)
# The addresses that lead into the parameter itself.
PLACES = {"packet": Parameters.packet.offset, "kernarg": ARGUMENTS}


def field(code: Section, layout: Layout, base: str, name: str, index: int = 0) -> tuple[str, str]:
    """Its type and its address."""
    kind, offset = locate(layout, name, index)
    return kind, code.at(base, offset)


def parameter(code: Section, name: str, index: int = 0) -> str:
    return code.let("load {}, ptr {}".format(*field(code, Parameters, "%parameters", name, index)))


def launch_field(code: Section, name: str, index: int = 0) -> str:
    if name in PLACES:
        return code.let(f"ptrtoint ptr {code.at('%parameters', PLACES[name])} to i64")
    launch = code.at("%parameters", Parameters.launch.offset)
    return code.let("load {}, ptr {}".format(*field(code, Launch, launch, name, index)))


def group_ids(code: Section) -> list[str]:
    blocks = [code.let(f"call i32 @llvm.nvvm.read.ptx.sreg.ctaid.{letter}()") for letter in "xyz"]
    return [code.let(f"add i32 {block}, {parameter(code, 'first_group', axis)}") for axis, block in enumerate(blocks)]


def may_point_at_parameters(kernel: Kernel) -> set[Value] | None:
    """The values of a promoted kernel that may be such addresses; None if any may, since one is stored."""
    users: dict[Value, list[Value]] = {}
    for value in kernel.values():
        for arg in value.args:
            users.setdefault(arg, []).append(value)
    pending = [value for value in users if value.operation is op.LAUNCH and value.attribute[0] in PLACES]
    found = set(pending)
    while pending:
        pointer = pending.pop()
        for user in users.get(pointer, ()):
            if user.operation.kind == "effect" and pointer in user.args[1:]:
                return None
            if user.operation is not op.LOAD and user.bits >= 32 and user not in found:
                found.add(user)
                pending.append(user)
    return found
