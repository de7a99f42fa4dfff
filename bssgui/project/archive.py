"""Named arrays and a JSON document in one ZIP file. Nothing in it is ever executed."""

import io
import json
import math
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from bssgui.files import atomic_file

DOCUMENT = "project.json"

Arrays = Iterable[tuple[str, np.ndarray]]

_MOST_DOCUMENT_BYTES = 64 << 20
_MOST_INFLATION = 50  # members are stored as they are, but a user may have packed the file again


def write_archive(path: Path, document: Any, parts: Mapping[str, Arrays]) -> None:
    """Each part's arrays go in a folder of its name, one array at a time."""
    with atomic_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), json.dumps(document))
        for part, arrays in parts.items():
            for name, array in arrays:
                with archive.open(f"{part}/{name}.npy", "w", force_zip64=True) as member:
                    npy.write_array(member, array, version=(1, 0), allow_pickle=False)


class Archive(zipfile.ZipFile):
    """For reading. No size that the file claims is believed unless the bytes are there."""

    def document(self) -> Any:
        claimed = sum(member.file_size for member in self.infolist())
        if claimed > _MOST_INFLATION * Path(self.filename or "").stat().st_size:
            raise ValueError("it claims to hold far more than it can")
        if self.getinfo(DOCUMENT).file_size > _MOST_DOCUMENT_BYTES:
            raise ValueError("its description is too long")
        return json.loads(self.read(DOCUMENT))

    def part(self, name: str) -> Mapping[str, np.ndarray]:
        return _Part(self, f"{name}/")


class _Part(Mapping[str, np.ndarray]):
    def __init__(self, archive: Archive, prefix: str) -> None:
        self._archive = archive
        self._members = {
            member.removeprefix(prefix).removesuffix(".npy"): member
            for member in archive.namelist()
            if member.startswith(prefix) and member.endswith(".npy")
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, name: str) -> np.ndarray:
        data = io.BytesIO(self._archive.read(self._members[name]))  # reading it all checks its CRC
        npy.read_magic(data)
        shape, _, dtype = npy.read_array_header_1_0(data)
        if math.prod(shape) * dtype.itemsize != -data.tell() + data.seek(0, io.SEEK_END):
            raise ValueError(f"the array {name} is not of the size that it claims")
        data.seek(0)
        return npy.read_array(data, allow_pickle=False)
