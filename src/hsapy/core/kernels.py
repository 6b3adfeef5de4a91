"""Compiled kernels."""


def core_forget_kernels() -> None:
    pass
