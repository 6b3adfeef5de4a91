"""Splits HSAIL text into tokens, and steps through them."""

import re
from collections import deque
from collections.abc import Callable, Collection

from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.validate.context import IDENTIFIER

_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<token>
            (?>
                [$&%@]{IDENTIFIER}
              | [A-Za-z]\w*(?:(?<=_align|_equiv|_width)\s*\(\s*\w*\s*\)\w*)*  # a mnemonic is one token
              | \.?\d(?:[\w.]|(?<=[eEpP])[-+])*
              | "(?:[^"\\\n]|\\[^\n])*+"
            )(?![\w$&%@".])
          | [-+,;:=()\[\]{{}}]
        )
      | (?P<comment>//[^\r\n]*|(?>/\*.*?\*/)(?![\w$&%@"/]))
      | (?P<stray>/\*|[$&%@]?\w+|.|\Z)
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_STRAYS = {
    "/*": "the comment is not closed, or lacks white space after it",
    '"': "the string is not closed, or lacks white space after it",
}
_SHOWN_LENGTH = 40


def quoted(token: str) -> str:
    """A token as a message shows it."""
    if not token:
        return "the end of the file"
    return repr(token if len(token) <= _SHOWN_LENGTH else token[:_SHOWN_LENGTH] + "...")


class Tokens:
    """`current` is the next token to be taken, or the empty string at the end."""

    def __init__(self, source: str) -> None:
        self.comments: deque[tuple[int, str]] = deque()  # those passed, with their positions
        self.current = ""
        self.position = 0
        self._matches = _TOKEN.finditer(source)
        self.take()

    def take(self) -> str:
        taken = self.current
        for match in self._matches:
            kind = match.lastgroup or ""
            self.current, self.position = match[kind], match.start(kind)
            if kind == "comment":
                self.comments.append((self.position, self.current))
            elif kind == "token" or not self.current:
                break
            else:
                raise self._stray()
        return taken

    def _stray(self) -> HsailError:
        if self.current[-1].isalnum() and self.current.isascii():
            return self.error(f"{quoted(self.current)} is malformed, or lacks white space after it")
        return self.error(_STRAYS.get(self.current, f"unexpected {quoted(self.current)}"))

    def accept(self, token: str) -> bool:
        if self.current != token:
            return False
        self.take()
        return True

    def expect(self, token: str) -> None:
        if self.current != token:
            raise self.unexpected(repr(token))
        self.take()

    def choice(self, choices: Collection[str]) -> str:
        if self.current not in choices:
            raise self.unexpected("one of " + ", ".join(choices))
        return self.take()

    def name(self, sigils: str) -> str:
        if not self.current.startswith(tuple(sigils)):
            raise self.unexpected(f"a name that begins with {' or '.join(sigils)}")
        return self.take()

    def separated[Item](self, item: Callable[[], Item]) -> list[Item]:
        """One or more items, with commas between."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def enclosed[Item](self, brackets: str, item: Callable[[], Item]) -> list[Item]:
        """Zero or more items, with commas between and a pair of brackets around."""
        self.expect(brackets[0])
        items = [] if self.current == brackets[1] else self.separated(item)
        self.expect(brackets[1])
        return items

    def error(self, message: str) -> HsailError:
        return HsailError(message, self.position)

    def unexpected(self, expected: str) -> HsailError:
        return self.error(f"expected {expected}, not {quoted(self.current)}")
