"""A zstd file's content, as far as it can be read."""

import io
from collections.abc import Iterator
from typing import IO, Any

import zstandard

STEP = 256  # compressed bytes at a time: they swell to 8 MB at most, and a call that fails loses its output


class Decompressed(io.RawIOBase):
    """Ends at a cut or at damage, and then sets `broken`. What follows depends on what was lost."""

    def __init__(self, file: IO[bytes]) -> None:
        self.broken = False
        self._pieces = self._decode(file)
        self._ready = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        ready = self._ready or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(ready))
        buffer[:size], self._ready = ready[:size], ready[size:]
        return size

    def _decode(self, file: IO[bytes]) -> Iterator[bytes]:
        decompressor, gave = zstandard.ZstdDecompressor(), False
        frame, data = decompressor.decompressobj(), b""
        try:
            while data := data or file.read(STEP):
                frame = decompressor.decompressobj() if frame.eof else frame
                if piece := frame.decompress(data):
                    gave = True
                    yield piece
                data = frame.unused_data if frame.eof else b""
        except zstandard.ZstdError:
            if not gave:
                raise
        self.broken = bool(data) or not frame.eof
