"""C's types: how each is spelled, and how much room it takes on a 64-bit target.

To mypy every scalar and pointer is an `int`. At run time the same names are `Type` objects, so that an
annotation describes a C declaration. The control process imports this on every start, hence no `typing`.
"""

TYPE_CHECKING = False


class Type:
    """A named type. `code` is its `struct` format character; records and `void` have none."""

    def __init__(self, name: str, size: int, code: str = "", alignment: int = 0) -> None:
        self.name = name
        self.size = size
        self.code = code
        self.alignment = alignment or size

    def declare(self, declarator: str = "") -> str:
        """The C text that gives `declarator` this type."""
        return f"{self.name} {declarator}".rstrip()


class Qualified(Type):
    def __init__(self, qualifier: str, base: Type) -> None:
        super().__init__(f"{qualifier} {base.name}", base.size, base.code, base.alignment)
        self.base = base


class Pointer(Type):
    def __init__(self, target: Type) -> None:
        super().__init__("", 8, "Q")
        self.target = target

    def declare(self, declarator: str = "") -> str:
        return self.target.declare(f"*{declarator}")


class FunctionPointer(Type):
    def __init__(self, result: Type, *parameters: Type) -> None:
        super().__init__("", 8, "Q")
        self.result = result
        self.parameters = parameters

    def declare(self, declarator: str = "") -> str:
        parameters = ", ".join(parameter.declare() for parameter in self.parameters)
        return self.result.declare(f"(*{declarator})({parameters or 'void'})")


def type_of(annotation: object) -> Type:
    """The C type that an annotation stands for."""
    if annotation is None:
        annotation = void
    found = getattr(annotation, "ctype", annotation)
    if not isinstance(found, Type):
        raise TypeError(f"{annotation!r} is not a C type")
    return found


if TYPE_CHECKING:
    type Ptr[Target] = int
    type Const[Target] = Target
    type Volatile[Target] = Target
    type Callback[*Signature] = int  # The result, then the parameters.
    type void = None
    type boolean = int
    type char = int
    type integer = int
    type size_t = int
    type u8 = int
    type u16 = int
    type u32 = int
    type u64 = int
    type i32 = int
    type i64 = int
else:

    class Ptr:
        def __class_getitem__(cls, target: object) -> Type:
            return Pointer(type_of(target))

    class Const:
        def __class_getitem__(cls, base: object) -> Type:
            return Qualified("const", type_of(base))

    class Volatile:
        def __class_getitem__(cls, base: object) -> Type:
            return Qualified("volatile", type_of(base))

    class Callback:
        def __class_getitem__(cls, signature: tuple[object, ...]) -> Type:
            return FunctionPointer(*map(type_of, signature))

    void = Type("void", 0)
    boolean = Type("bool", 1, "?")
    char = Type("char", 1, "B")
    integer = Type("int", 4, "i")
    size_t = Type("size_t", 8, "Q")
    u8 = Type("uint8_t", 1, "B")
    u16 = Type("uint16_t", 2, "H")
    u32 = Type("uint32_t", 4, "I")
    u64 = Type("uint64_t", 8, "Q")
    i32 = Type("int32_t", 4, "i")
    i64 = Type("int64_t", 8, "q")
