"""A turn to and from its stored form. Bodies are compressed: edits repeat whole files."""

import threading

from msgspec import msgpack

from sleepd.records.log import Packed
from sleepd.records.session import Brief, Source, Turn, commands_run

_codecs = threading.local()  # zstandard's objects cannot be shared between threads


def pack(source: Source, t: Turn, claim: float = 0) -> Packed:
    own = tuple([call for call in t.calls if not call.subagent])
    commands = tuple([command[:400] for command in commands_run(own)])
    tools = tuple({call.tool: None for call in own})
    failed = sum([call.failed for call in own])
    brief = Brief(
        t.id, 0, source, t.index, t.text, t.via, t.at, t.cwd, t.model, commands, tools, t.skills, failed, t.interrupted
    )
    human = t.via != "none"
    return Packed(t.id, t.index, t.at, human, t.headless, len(own), failed, claim, msgpack.encode(brief), _body(t))


def unpack(body: bytes) -> Turn:
    import zstandard

    return msgpack.decode(zstandard.decompress(body), type=Turn)


def _body(turn: Turn) -> bytes:
    if not hasattr(_codecs, "compress"):
        import zstandard

        _codecs.compress = zstandard.ZstdCompressor(level=-1).compress
    body: bytes = _codecs.compress(msgpack.encode(turn))
    return body
