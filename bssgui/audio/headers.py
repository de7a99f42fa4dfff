"""What the header of an uncompressed file says, where libsndfile keeps it to itself or overrules it."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Literal

ByteOrder = Literal["little", "big"]

TAG = re.compile(rb"\0?(TAG|ID3|APETAGEX)")
"""The start of a tag, which programs append to files of any format."""

_OPEN_SIZES = (2**31 - 1, 2**32 - 1)
_MOST_CHUNKS = 1000
_TAIL_BYTES = 1 << 18
_KNOWN_CHUNK = re.compile(
    rb"(?i:list|ixml|axml|bext|junk|id3 |cue |mark|peak)|levl|smpl|_PMX|info|free|strg|uuid|ovvw|regn|ANNO|COMT"
)


@dataclass(frozen=True)
class _Layout:
    """How a family of formats chains its chunks. Each has a name, a size and a body."""

    first: int
    order: ByteOrder
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    size_counts_head: bool = False

    def chunk_at(self, stream: IO[bytes], position: int) -> tuple[bytes, int, int] | None:
        """The name, and where the body starts and stops, if a chunk could begin at `position`."""
        stream.seek(position)
        head = stream.read(n_bytes := self.name_bytes + self.size_bytes)
        if len(head) < n_bytes or not re.match(rb"[ -~]{4}", head):
            return None
        size = int.from_bytes(head[self.name_bytes :], self.order)
        return head[:4], position + n_bytes, position + max(n_bytes, size + n_bytes * (not self.size_counts_head))

    def chunks(self, stream: IO[bytes], position: int) -> Iterator[tuple[bytes, int, int]]:
        size = stream.seek(0, os.SEEK_END)
        for _ in range(_MOST_CHUNKS):
            # Writers differ on whether they pad a chunk of odd size.
            places = [place for place in (position, position + -position % self.alignment) if place < size]
            if not (chunk := next(filter(None, (self.chunk_at(stream, place) for place in places)), None)):
                return
            yield chunk
            position = chunk[2]


_LAYOUTS = {
    **dict.fromkeys((b"RIFF", b"RF64"), _Layout(12, "little")),
    **dict.fromkeys((b"RIFX", b"FORM"), _Layout(12, "big")),
    b"riff": _Layout(40, "little", name_bytes=16, size_bytes=8, alignment=8, size_counts_head=True),
    b"caff": _Layout(8, "big", size_bytes=8),
}


class Header:
    """Of a WAV, RF64, W64, AIFF, CAF, AU or SPHERE file. Of most others it knows nothing."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.file_bytes = stream.seek(0, os.SEEK_END)
        self._start = self._bytes(0, 1024)
        self._layout = _LAYOUTS.get(self._start[:4])
        chunks = list(self._layout.chunks(stream, self._layout.first)) if self._layout else []
        self._chunks = {name: (start, stop) for name, start, stop in reversed(chunks)}

    def time_reference(self) -> int:
        """The samples from midnight to the first one (EBU Tech 3285), or 0. FLAC keeps them as a tag."""
        if self._start.startswith(b"fLaC"):
            return self._flac_time_reference()
        start, stop = self._chunks.get(b"bext", (0, 0))
        return int.from_bytes(self._bytes(start + 338, 8), "little") if stop - start >= 346 else 0

    def stated_end(self) -> int | None:
        """The byte at which the samples are said to end. None if the writer left that open, as one on a pipe does."""
        if self._start.startswith((b".snd", b"dns.")):
            order: ByteOrder = "big" if self._start.startswith(b".") else "little"
            start, size = (int.from_bytes(self._start[place : place + 4], order) for place in (4, 8))
        elif (sphere := re.match(rb"NIST_1A\s+(\d+)", self._start)) and b"embedded" not in self._start:
            factors = re.findall(rb"(?:sample_count|channel_count|sample_n_bytes) -\w+ (\d+)", self._start)
            start, size = int(sphere[1]), math.prod(map(int, factors)) if len(factors) == 3 else _OPEN_SIZES[0]
        elif data := self._chunks.get(b"data") or self._chunks.get(b"SSND"):
            start, size = data[0], data[1] - data[0]
            if self._start.startswith(b"RF64") and b"ds64" in self._chunks:
                size = int.from_bytes(self._bytes(self._chunks[b"ds64"][0] + 8, 8), "little")
        else:
            return None
        return None if size in _OPEN_SIZES or size >= 2**62 else start + size

    def is_end_of_sound(self, position: int, padded: bool) -> bool:
        """Whether only chunks and tags follow. If it may be `padded`, so may zeros: room that was never used."""
        start = position
        for name, _, stop in self._layout.chunks(self._stream, start) if self._layout else ():
            if _KNOWN_CHUNK.match(name) or TAG.match(name):  # whatever follows it, and though it may be cut off
                return True
            if stop > self.file_bytes:
                break
            position = stop
        if TAG.match(self._bytes(position, 16)) or (position > start and self.file_bytes - position < 8):
            return True
        self._stream.seek(position)
        blocks = iter(lambda: self._stream.read(1 << 20), b"")
        return (padded or position > start) and not any(block.strip(b"\0") for block in blocks)

    def start_of_last_chunks(self, earliest: int) -> int:
        """Where the chunks that end the file begin, or else its end, for when the header does not lead to them."""
        first = max(earliest, self.file_bytes - _TAIL_BYTES)
        for found in _KNOWN_CHUNK.finditer(self._bytes(first, _TAIL_BYTES)):
            chain = list(self._layout.chunks(self._stream, first + found.start())) if self._layout else []
            if chain and 0 <= self.file_bytes - chain[-1][2] < 8:
                return first + found.start()
        return self.file_bytes

    def _flac_time_reference(self) -> int:
        position = 4
        while len(head := self._bytes(position, 4)) == 4:
            size = int.from_bytes(head[1:], "big")
            if head[0] & 0x7F == 4:  # the block of Vorbis comments, each of which follows its length
                tag = re.search(rb"(?is)(.)\0\0\0(time_reference=\d{1,20})", self._stream.read(size))
                return int(tag[2][: tag[1][0]].partition(b"=")[2] or 0) if tag else 0
            position = self.file_bytes if head[0] & 0x80 else position + 4 + size
        return 0

    def _bytes(self, position: int, count: int) -> bytes:
        self._stream.seek(position)
        return self._stream.read(count)
