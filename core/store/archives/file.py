"""The archive's file: a zip of a note, a manifest and the rows. No name in it is ever used as a path.

In `rows.bin` each row is a line of JSON, followed by the bytes of its blobs.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from creditbench.errors import InputError
from creditbench.store.archives.rows import Row
from creditbench.store.database import FORMATS

FORMAT = 1
NOTE, MANIFEST, ROWS = "README.txt", "manifest.json", "rows.bin"
MOST_BYTES = 8 << 30
MOST_UNPACKED = 32 << 30
_ALWAYS_UNPACKED, _MOST_EXPANSION = 200 << 20, 200
_LONGEST_LINE = 64 << 20
# SQLite's own limit.
_LARGEST_BLOB = 10**9
_PIECE = 1 << 20
_NOT_AN_ARCHIVE = "This is not a file that `creditbench archive` wrote, or it is cut short."


class DamagedArchiveError(InputError):
    """An archive is not as it was written."""

    def __init__(self, cause: object) -> None:
        super().__init__(f"The archive is damaged or was altered: {str(cause)[:300].rstrip('.')}.")


class OversizedArchiveError(InputError):
    """An archive is past one of the limits."""

    def __init__(self, what: str, amount: int, limit: int) -> None:
        super().__init__(f"The archive is too large: {what} {amount:,} bytes or more, and the limit is {limit:,}.")


@contextmanager
def blaming_the_archive(part: str) -> Iterator[None]:
    """Refuse the archive if the block fails to read that part. On damaged bytes, libraries raise any kind of error."""
    try:
        yield
    except (DamagedArchiveError, OversizedArchiveError):
        raise
    except Exception as error:
        raise DamagedArchiveError(f"{part} cannot be read ({error})") from error


def write_archive(path: Path, rows: Iterable[tuple[str, Row]], note: str, store_format: str = FORMATS[-1]) -> None:
    """Write each table's name with one of its rows, and the note for whoever opens the file."""
    digest = hashlib.sha256()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as packed:
        packed.writestr(NOTE, note)
        with packed.open(ROWS, "w", force_zip64=True) as stream:
            for table, row in rows:
                for piece in _pieces(table, row):
                    stream.write(piece)
                    digest.update(piece)
        manifest = {"format": FORMAT, "store_format": store_format, "sha256": digest.hexdigest()}
        packed.writestr(MANIFEST, json.dumps(manifest, indent=1))


def _pieces(table: str, row: Row) -> list[bytes]:
    blobs = {name: value for name, value in row.items() if isinstance(value, bytes)}
    values = {name: value for name, value in row.items() if name not in blobs}
    line = {"table": table, "values": values, "blobs": {name: len(blob) for name, blob in blobs.items()}}
    return [json.dumps(line).encode() + b"\n", *blobs.values()]


class _InPieces(io.BufferedReader):
    """zipfile reads a whole list of members at once, however long the file says that it is."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _PIECE:
            raise zipfile.BadZipFile
        return super().read(size)


class ArchiveFile:
    """An archive whose size, format and checksum are in order. Opening any other raises."""

    def __init__(self, file: Any) -> None:
        self.size = file.seek(0, io.SEEK_END)
        if self.size > MOST_BYTES:
            raise OversizedArchiveError("it has", self.size, MOST_BYTES)
        self._zip = _opened_zip(file)
        self.unpacked = 0
        """The bytes that its members, and the models and arrays within them, are known to unpack to."""
        self.count_unpacked(sum(member.file_size for member in self._zip.infolist()))
        with blaming_the_archive("its manifest"):
            manifest = json.loads(self._small_member(MANIFEST))
            is_newer = manifest["format"] > FORMAT or manifest["store_format"] > FORMATS[-1]
        if is_newer:
            raise InputError("This archive was written by a newer Creditbench. Upgrade to restore it.")
        if manifest["store_format"] not in FORMATS:
            raise DamagedArchiveError("its manifest names no format of the store")
        self.store_format: str = manifest["store_format"]
        with blaming_the_archive("its contents"):
            self._small_member(NOTE)
            self.checksum = self._checksum()
        if self.checksum != manifest.get("sha256"):
            raise DamagedArchiveError("its checksum no longer fits")

    def count_unpacked(self, more: int) -> None:
        """Before so many more bytes are unpacked: raise if no real archive of this size holds as much."""
        self.unpacked += more
        limit = min(MOST_UNPACKED, max(_ALWAYS_UNPACKED, _MOST_EXPANSION * self.size))
        if self.unpacked > limit:
            raise OversizedArchiveError("it would unpack to", self.unpacked, limit)

    def rows(self) -> Iterator[tuple[str, Row]]:
        """Yield each table's name with one of its rows. Names and values are as the file has them, unchecked."""
        with io.BufferedReader(self._zip.open(ROWS), _PIECE) as stream:  # type: ignore[type-var]
            while line := stream.readline(_LONGEST_LINE + 1):
                if len(line) > _LONGEST_LINE:
                    raise OversizedArchiveError("the text of one entry has", len(line), _LONGEST_LINE)
                entry = json.loads(line)
                blobs = {name: _blob(stream, size) for name, size in entry["blobs"].items()}
                yield entry["table"], entry["values"] | blobs

    def _small_member(self, name: str) -> bytes:
        if (size := self._zip.getinfo(name).file_size) > _PIECE // 2:
            raise OversizedArchiveError(f"its {name} has", size, _PIECE // 2)
        with self._zip.open(name) as stream:
            return stream.read(_PIECE)

    def _checksum(self) -> str:
        digest = hashlib.sha256()
        with self._zip.open(ROWS) as stream:
            while piece := stream.read(_PIECE):
                digest.update(piece)
        return digest.hexdigest()


def _opened_zip(file: Any) -> zipfile.ZipFile:
    try:
        packed = zipfile.ZipFile(_InPieces(file))
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise InputError(_NOT_AN_ARCHIVE) from None
    if sorted(packed.namelist()) != sorted([NOTE, MANIFEST, ROWS]):
        raise InputError(f"{_NOT_AN_ARCHIVE} An archive holds {NOTE}, {MANIFEST} and {ROWS}, and nothing else.")
    # zipfile unpacks the other methods without a limit.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in packed.infolist()):
        raise DamagedArchiveError("it was packed again by another method")
    return packed


def _blob(stream: IO[bytes], size: int) -> bytes:
    if size > _LARGEST_BLOB:
        raise OversizedArchiveError("one entry has", size, _LARGEST_BLOB)
    blob = io.BytesIO()
    while blob.tell() < size:
        if not blob.write(stream.read(min(_PIECE, size - blob.tell()))):
            raise DamagedArchiveError("its last entry is cut short")
    return blob.getvalue()
