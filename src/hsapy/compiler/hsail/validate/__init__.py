"""The rules of HSAIL, checked on the model, so that text and BRIG are held to the same ones."""

from hsapy.compiler.hsail.validate.module import validate

__all__ = ["validate"]
