"""What the header of an uncompressed file says, where libsndfile keeps it to itself or overrules it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Literal

ByteOrder = Literal["little", "big"]

_MOST_CHUNKS = 1000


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
    b"caff": _Layout(8, "big", size_bytes=8, alignment=1),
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
