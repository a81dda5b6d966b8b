"""JSON Lines as agents really write them. A fast typed decoder goes first; a lenient one takes what it refuses."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any, Generic, TypeVar

import msgspec

MAX_LINE = 32 << 20
BLOCK = 1 << 17
MAX_SPLIT = 1 << 20  # bytes of a record that raw line feeds have split
MAX_TRIES = 200  # at finding a record in one line, or at dropping its ill-typed fields

Row = TypeVar("Row")

_PADDING = " \t\r\n\0\ufeff\x1a"
_GAP = re.compile(f"[{_PADDING}]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")
_lenient = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


class Lines(Generic[Row]):
    """The rows of a file from where it stands. `offset` is always a place from which reading can go on."""

    def __init__(self, file: IO[bytes], row: type[Row], offset: int = 0, limit: int = MAX_LINE) -> None:
        self.offset = offset
        self.damaged = 0
        self.ended = False
        self._file = file
        self._limit = limit
        self._decoder = msgspec.json.Decoder(row)
        self._held: list[bytes] = []  # lines that may yet prove to be one record
        self._held_size = 0
        self._parsed = 0  # bytes, in trying to join them
        self._foreign_end = False

    @property
    def unsettled(self) -> int:
        """Lines after `offset` that are damaged unless the rest of their record follows."""
        return len(self._held) + self._foreign_end

    @property
    def reached(self) -> int:
        return self.offset + self._held_size

    def until(self, stop: int) -> Iterator[Row]:
        """The rows that begin before a position."""
        return chain.from_iterable(self._blocks(stop))

    def _blocks(self, stop: int) -> Iterator[list[Row]]:
        """Many lines are decoded in one call, and one by one only if that fails."""
        while self.reached < stop and not self.ended:
            block = self._file.read(min(BLOCK, self._limit, stop - self.reached))
            if not block.endswith(b"\n"):
                block += self._file.readline(self._limit - (len(block) - block.rfind(b"\n") - 1))
            rows = self._sound(block)
            if rows is None:
                rows = [row for line in io.BytesIO(block).readlines() or [b""] for row in self._line(line)]
            yield rows

    def _sound(self, block: bytes) -> list[Row] | None:
        if self._held or not block.endswith(b"\n"):
            return None
        try:
            rows: list[Row] = self._decoder.decode_lines(block)
        except (ValueError, RecursionError):
            return None
        self.offset += len(block)
        return rows

    def _line(self, line: bytes) -> list[Row]:
        try:
            row = self._decoder.decode(line)
        except (ValueError, RecursionError):
            return self._refused(line)
        self._give_up()
        self.offset += len(line)
        return [row]

    def _refused(self, line: bytes) -> list[Row]:
        whole = line.endswith(b"\n")
        if not whole and len(line) == self._limit:
            self._skip()
            return []
        values, clean = salvage(line)
        if not whole and not (clean and values):  # still being written
            self.ended = True
            self._foreign_end = not self._held and self._is_foreign(line)
            return []
        if self._held and not (clean and values):
            joined = self._join(line)
            if joined is not None:
                return self._typed(joined)
        if not clean and not values and self._may_hold(line):
            self._held.append(line)
            self._held_size += len(line)
            return []
        self._give_up()
        self.offset += len(line)
        self.damaged += not clean
        return self._typed(values)

    def _is_foreign(self, line: bytes) -> bool:
        """Whether it can never become a record, as when the file is one JSON array or all NULs."""
        text = line[:4096].decode(errors="ignore").lstrip(_PADDING)
        return not text.startswith("{") if text else not self.offset and b"\0" in line

    def _may_hold(self, line: bytes) -> bool:
        if line.startswith((b'{"', b"{\n", b"{\r\n")):
            self._give_up()
            self._parsed = 0
            return len(line) < MAX_SPLIT
        return bool(self._held) and self._held_size + len(line) < MAX_SPLIT

    def _join(self, line: bytes) -> list[Any] | None:
        """The record that this line completes; none yet if it is blank; None if it does not help."""
        if not line.strip() and self._held_size < MAX_SPLIT:
            self._held[-1] += line
            self._held_size += len(line)
            return []
        if not line.rstrip().endswith(b"}") or self._parsed > MAX_LINE:
            return None
        self._parsed += self._held_size
        values, clean = salvage(b"".join([*self._held, line]), search=False)
        if not clean:
            return None
        self.offset += self._held_size + len(line)
        self._held, self._held_size = [], 0
        return values

    def _give_up(self) -> None:
        self.damaged += len(self._held)
        self.offset += self._held_size
        self._held, self._held_size = [], 0

    def _skip(self) -> None:
        self._give_up()
        self.damaged += 1
        self.offset += self._limit
        while piece := self._file.readline(1 << 20):
            self.offset += len(piece)
            if piece.endswith(b"\n"):
                break

    def _typed(self, values: list[Any]) -> list[Row]:
        rows = [row for value in values if (row := fit(value, self._decoder)) is not None]
        self.damaged += len(rows) < len(values)
        return rows


def salvage(line: bytes, search: bool = True) -> tuple[list[Any], bool]:
    """The whole records in a line, and whether they were all that it held."""
    text = line.decode(errors="replace").rstrip(_PADDING)
    values: list[Any] = []
    at = 0
    try:
        while (at := _past_padding(text, at)) < len(text):
            if text[at] != "{":
                raise ValueError
            value, at = _lenient.raw_decode(text, at)
            values.append(value)
    except ValueError:
        return values + (_last_record(text, at) if search else []), False
    except RecursionError:
        return values, False
    return values, True


def fit(value: Any, decoder: "msgspec.json.Decoder[Row]") -> Row | None:
    """A value as the decoder's type. A field of an unexpected type is dropped, and its record kept."""
    try:
        for _ in range(MAX_TRIES):
            data = _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)).encode()
            try:
                return decoder.decode(data)
            except msgspec.ValidationError as error:
                if len(data) > MAX_SPLIT * 8 or not _drop(value, str(error).rpartition(" - at `$")[2]):
                    break
    except (ValueError, RecursionError):
        pass
    return None


def _past_padding(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _last_record(text: str, at: int) -> list[Any]:
    """A whole record that was appended to a cut one."""
    if not text.endswith("}"):
        return []
    # Records of one log open with one of a few keys, which spares trying most nested objects.
    starts = re.compile(r'\{"(?:parentUuid|timestamp|type|kind|sessionId|isSidechain|uuid|id|cwd)"').finditer(
        text, at + 1
    )
    for _, start in zip(range(min(MAX_TRIES, 2 + (64 << 20) // len(text))), starts, strict=False):
        try:
            value, end = _lenient.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        if end == len(text):
            return [value]
    return []


def _drop(value: Any, path: str) -> bool:
    steps = [name or int(index) for name, index in _STEP.findall(path.partition("[...]")[0])]
    try:
        for step in steps[:-1]:
            value = value[step]
        del value[steps[-1]]
    except (LookupError, TypeError):
        return False
    return True
