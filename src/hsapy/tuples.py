"""`typing.NamedTuple` for modules that start-up needs: importing `typing` takes as long as starting Python."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:
    from collections import namedtuple

    class _Maker(type):
        def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, object]) -> type:
            if not bases:
                return super().__new__(cls, name, bases, namespace)
            fields = type(name, (), namespace).__annotations__
            made = namedtuple(name, fields, defaults=[namespace[field] for field in fields if field in namespace])
            for key in namespace.keys() - fields.keys():
                setattr(made, key, namespace[key])
            return made

    class NamedTuple(metaclass=_Maker):
        pass
