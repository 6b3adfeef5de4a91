"""Writes a kernel as text. It also prints kernels that the verifier would refuse."""

import enum
import json
import re

from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.builder import is_uniform
from hsapy.compiler.ir.model import Access, Block, Kernel, Value, Variable
from hsapy.compiler.ir.order import postorder

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.]*")


def to_text(kernel: Kernel) -> str:
    return _Printer(kernel).text()


def usual_uniformity(value: Value) -> bool:
    """What a line means if it says neither `uniform` nor `varying`."""
    if value.operation is op.GET:
        return bool(value.attribute.uniform)
    return value.operation is not op.PHI and is_uniform(value)


class _Printer:
    def __init__(self, kernel: Kernel) -> None:
        reached = set(postorder(kernel.blocks[0]))
        self.kernel = kernel
        self.labels = {block: f"b{index}" for index, block in enumerate(kernel.blocks) if block in reached}
        results = (value for block in self.labels for value in (*block.phis, *block.values) if value.bits)
        self.names = {value: f"%{index}" for index, value in enumerate(results)}
        self.variables: dict[Variable, str] = {}
        self.declarations: dict[str, str] = {}

    def text(self) -> str:
        kernel = self.kernel
        body = [line for block in self.labels for line in self._block(block)]
        sites = [
            f"site {index} {json.dumps(site.text)} {site.address:#x} {json.dumps(site.file)} {site.line} {site.column}"
            for index, site in enumerate(kernel.sites)
            if index or any(site)
        ]
        head = f"kernel {json.dumps(kernel.name)} {kernel.form} {kernel.wave_size}"
        return "\n".join([head, *sites, *self.declarations.values(), *body, ""])

    def _block(self, block: Block) -> list[str]:
        words = [self.labels[target] for target in block.targets]
        if block.condition is not None:
            words.insert(0, self._operand(block.condition))
        way_out = f"{('end', 'jump', 'branch')[min(len(block.targets), 2)]} {', '.join(words)}".rstrip()
        lines = [self._instruction(value) for value in (*block.phis, *block.values)]
        return [f"{self.labels[block]}:", *lines, f"    {way_out}{_site(block.site)}"]

    def _instruction(self, value: Value) -> str:
        operation, args = value.operation, value.args
        line = f"    {self.names[value]} = {operation.name}.{value.bits}" if value.bits else f"    {operation.name}"
        if operation is op.PHI:
            edges = [(block, arg) for block, arg in zip(value.attribute, args, strict=False) if block in self.labels]
            line += f"[{' '.join(self.labels[block] for block, _ in edges)}]"
            args = [arg for _, arg in edges]
        elif value.attribute is not None:
            line += f"[{self._attribute(value.attribute)}]"
        operands = [self._operand(arg) for arg in args]
        if operation.masked and len(operands) > 1 and operands[-1] == "true":
            operands.pop()
        if operands:
            line += f" {', '.join(operands)}"
        if value.bits and (value.uniform or usual_uniformity(value)):
            line += " uniform" if value.uniform else " varying"
        return line + _site(value.site)

    def _attribute(self, attribute: object) -> str:
        match attribute:
            case Variable():
                return self.variables.get(attribute) or self._declare(attribute)
            case Access(space, coherent, atomic, system):
                return " ".join(filter(None, (space, atomic, "coherent" * coherent, "system" * system)))
            case enum.Enum():
                return attribute.name.lower()
            case bool():
                return "now" if attribute else "sometimes"
            case (field, index):
                return f"{field} {index}"
        return str(attribute)

    def _declare(self, variable: Variable) -> str:
        name, quoted = f"${variable.name}", ""
        if name in self.declarations or not _PLAIN_NAME.fullmatch(variable.name):
            name, quoted = f"${len(self.variables)}", f" {json.dumps(variable.name)}"
        self.variables[variable] = name
        self.declarations[name] = f"variable {name} {variable.bits}{' uniform' * variable.uniform}{quoted}"
        return name

    def _operand(self, value: Value) -> str:
        suffix = "" if value.bits == 32 else f":{value.bits}"
        if value.operation is op.UNDEFINED:
            return f"undefined{suffix}"
        if value.operation is not op.CONSTANT:
            return self.names.get(value, "%unknown")
        if value.bits == 1:
            return "true" if value.attribute else "false"
        return f"{value.attribute}{suffix}" if value.attribute < 4096 else f"{value.attribute:#x}{suffix}"


def _site(index: int) -> str:
    return f" @{index}" if index else ""
