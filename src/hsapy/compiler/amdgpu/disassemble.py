"""A listing of the machine code in a code object, a bundle or a HIP program."""

from collections.abc import Iterator

from hsapy.compiler.amdgpu.isa import LONGEST
from hsapy.compiler.amdgpu.isa.instruction import branch_target
from hsapy.compiler.amdgpu.isa.printer import Printer
from hsapy.compiler.amdgpu.isa.processors import GENERATIONS, generation_of
from hsapy.compiler.amdgpu.objects.bundles import code_objects
from hsapy.compiler.amdgpu.objects.code_object import CodeObject


def disassemble(data: bytes) -> Iterator[str]:
    """The lines, without their ends. Raises `CodeObjectError`."""
    found = code_objects(data)
    readable = [code for code in found if code.target.processor in GENERATIONS]
    for code in found:
        yield f"// {code.target}, code object version {code.version}"
        if code in readable or not readable:
            yield from _listing(code)
        else:
            yield "// hsapy does not read this target."


def words(data: bytes) -> str:
    """Machine code as the manuals show it."""
    return " ".join(data[start : start + 4][::-1].hex().upper() for start in range(0, len(data), 4))


def _listing(code: CodeObject) -> Iterator[str]:
    generation = generation_of(code.target.processor)
    kernels = {
        address: (symbol.name.removesuffix(".kd"), code.descriptor(symbol))
        for address, symbol in code.kernel_entries.items()
    }
    # A function does not say its wave size, but its callers do.
    printer = Printer(generation, next((descriptor.wave_lanes for _, descriptor in kernels.values()), 32))
    for section in code.code_sections:
        text = code.read(section.address, section.size)
        offset = 0
        while offset < len(text):
            address = section.address + offset
            if address in kernels:
                name, descriptor = kernels[address]
                printer = Printer(generation, descriptor.wave_lanes)
                memory = f"{descriptor.group_bytes} group bytes, {descriptor.private_bytes} private bytes"
                yield from ("", f"{_label(name)}  // kernel: wave{descriptor.wave_lanes}, {memory}")
            elif address in code.functions:
                yield from ("", _label(code.functions[address].name))
            instruction = generation.decode(text[offset : offset + LONGEST])
            encoded = words(text[offset : offset + (instruction.size if instruction else 4)])
            line = printer.text(instruction) if instruction else f".long 0x{encoded}"
            if instruction and "branch" in instruction.opcode.name:
                encoded += f" -> {branch_target(address, instruction):06X}"
            if line != "s_code_end":
                yield f"    {line:<72} // {address:06X}: {encoded}"
            offset += instruction.size if instruction else 4


def _label(name: str) -> str:
    return f"{name if name.isprintable() else ascii(name)}:"
