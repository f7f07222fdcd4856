"""A table inside a `.gz` or `.zip` file."""

import gzip
import io
import zipfile
from pathlib import PurePosixPath
from typing import IO

from creditbench.errors import InputError
from creditbench.messages import listing
from creditbench.portfolio.files.refusals import check_limit, check_unpacked, refused_if_damaged
from creditbench.portfolio.files.workbook import ZIP_SIGNATURE
from creditbench.portfolio.values.text import require_name

_GZIP_SIGNATURE = b"\x1f\x8b"
_PARTS_OF_A_WORKBOOK = ("[Content_Types].xml", "mimetype", "xl/")
_BYTES_AT_A_TIME = 1 << 24


def unpacked(data: bytes, member: str | None) -> tuple[bytes, bool]:
    """The file inside, or these same bytes if they are no archive. Also whether `member` chose among several."""
    with refused_if_damaged("The archive or workbook cannot be read; it may be damaged or have a password ({})."):
        if data.startswith(_GZIP_SIGNATURE):
            return _read(gzip.GzipFile(fileobj=io.BytesIO(data)), len(data)), False
        if not data.startswith(ZIP_SIGNATURE):
            return data, False
        archive = zipfile.ZipFile(io.BytesIO(data))
        if any(name.startswith(_PARTS_OF_A_WORKBOOK) for name in archive.namelist()):
            return data, False
        names = list(filter(_is_data, archive.namelist()))
        if len(names) == 1:
            return _read(archive.open(names[0]), len(data)), False
        if member is None:
            raise InputError(f"The archive must hold one table. Name one of: {listing(names, 10)} (--sheet).")
        return _read(archive.open(require_name(member, names, "file in the archive")), len(data)), True


def _is_data(name: str) -> bool:
    path = PurePosixPath(name)
    return not (name.endswith("/") or name.startswith("__MACOSX") or path.name.lower().startswith((".", "readme")))


def _read(stream: IO[bytes] | gzip.GzipFile, packed: int) -> bytes:
    """A stated size cannot be trusted, so the bytes are counted as they come."""
    contents = io.BytesIO()
    while piece := stream.read(_BYTES_AT_A_TIME):
        contents.write(piece)
        check_limit("bytes", contents.tell())
        check_unpacked(contents.tell(), packed)
    return contents.getvalue()
