import io

import pytest
from msgspec import Struct

from sleepd.harvest.lines import Lines

A, B = b'{"type":"a"}', b'{"type":"b"}'


class Row(Struct):
    type: str = ""
    size: int = 0


@pytest.mark.parametrize(
    ("data", "kinds", "damaged"),
    [
        (b"\xef\xbb\xbf" + A + b"\r\n\r\n" + B, ["a", "b"], 0),
        (A + B + b"\n\0\0\0", ["a", "b"], 0),
        (b"\0\0" + A + b"\n", ["a"], 0),
        ('{"type":"a\u2028b"}\n'.encode(), ["a\u2028b"], 0),
        (b'{"type":"a\\udcb2"}\n{"type":"b\xff"}\n', ["a\ufffd", "b\ufffd"], 0),
        (b'{"type":"a","size":"big","n":NaN}\n', ["a"], 0),
        (b'{"type":"a\n\nb\nc"}\n' + B + b"\n", ["a\n\nb\nc", "b"], 0),
        (b'{"type":"' + b"a}\n" * 2000 + b'"}\n', ["a}\n" * 2000], 0),
        (b'{\n  "type": "a"\n}\njunk\n{\n  "type": "b"\n}\n', ["a", "b"], 1),
        (b"[" + A + b"," + B + b"]", [], 1),
        (b"\0" * 900, [], 1),
        (b'{"type":"cut' + B + b"\n", ["b"], 1),
        (b'{"type":"cut\n' + B + b"\n", ["b"], 1),
        (A + b'\n{"type":"cut\n', ["a"], 1),
        (A + b'\n{"type":"still being writ', ["a"], 0),
        (b"junk\n[1]\nnull\n" + A + b"\n", ["a"], 3),
        (b'{"type":"a","x":' + b"[" * 500 + b"]" * 500 + b"}\n", ["a"], 0),
        (b'{"x":' + b"[" * 10**6 + b"]" * 10**6 + b"}\n" + B + b"\n", ["b"], 1),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_damage_costs_its_line_and_no_more(data, kinds, damaged):
    lines = Lines(io.BytesIO(data), Row)
    assert [row.type for row in lines.until(len(data))] == kinds
    assert lines.damaged + lines.unsettled == damaged


def test_a_line_past_the_limit_is_skipped_and_counted():
    data = b'{"type":"' + b"x" * 5000 + b'"}\n' + B + b"\n"
    lines = Lines(io.BytesIO(data), Row, limit=1000)
    assert ([row.type for row in lines.until(len(data))], lines.damaged, lines.offset) == (["b"], 1, len(data))
