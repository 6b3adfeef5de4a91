"""Why valid modules do not make a program."""

from hsapy.compiler.hsail.brig.errors import HsailError


class LinkError(HsailError):
    """A program cannot be finalized."""


class IncompatibleModuleError(LinkError):
    """A module's machine model or profile is not the program's."""


class SymbolMismatchError(LinkError):
    """A symbol is defined twice, or declared in two ways."""


class DirectiveMismatchError(LinkError):
    """A kernel's control directives contradict each other, or those given to the finalizer."""
