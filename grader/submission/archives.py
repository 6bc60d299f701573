"""Lists the files in a zip or tar archive. Nothing is unpacked under its own name."""

import errno
import importlib
import re
import stat
import zlib
from collections.abc import Callable
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from grader import limits
from grader.errors import Unreadable
from grader.records import dataclass

if TYPE_CHECKING:
    import tarfile
    import zipfile

OPENED = re.compile(r"\.(zip|tgz|tbz2?|txz|tar(\.(gz|bz2|xz))?)$", re.IGNORECASE)
ARCHIVE = re.compile(rf"{OPENED.pattern}|\.(7z|rar|zipx|(tar\.)?(gz|bz2|xz|zst))$", re.IGNORECASE)
COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
READ_ERRORS = (zlib.error, EOFError, RuntimeError, ValueError, OSError)
DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)  # ours, and not the archive's
TAR_HEADER_BYTES = 64 * 1024


class Damaged(Exception):
    """The file is cut off, or is no archive at all."""


@dataclass(frozen=True)
class Entry:
    path: str  # with forward slashes, and one at the end for a folder
    mode: int
    size: int
    read: Callable[[], bytes]


def list_archive(
    name: str, file: IO[bytes], count_bytes: Callable[[int], None], most_entries: int
) -> list[Entry]:
    """A tar has no index, so all of it is decompressed. `count_bytes` raises to stop that."""
    import zipfile

    start = file.read(8)
    file.seek(0)
    try:
        if start.startswith(b"PK\x03\x04") or name.lower().endswith(".zip"):
            archive = zipfile.ZipFile(file)
            return [_zip_entry(archive, info) for info in archive.infolist()]
        for magic, module in COMPRESSIONS.items():
            if start.startswith(magic):
                file = _decompressed(importlib.import_module(module).open(file), count_bytes)
        return _list_tar(name, file, most_entries)
    except (zipfile.BadZipFile, *READ_ERRORS) as error:
        if isinstance(error, OSError) and error.errno in DISK_ERRORS:
            raise
        raise Damaged(str(error)) from None


def _normal(path: str) -> str:
    return re.sub(r"^(\./)+", "", path.replace("\\", "/"))


def _zip_entry(archive: "zipfile.ZipFile", info: "zipfile.ZipInfo") -> Entry:
    import zipfile

    def read() -> bytes:
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # Python bounds only these two while it reads, so the stated size could be a lie.
            raise Unreadable(f"{path} is packed by an unusual method. Use an ordinary zip.")
        try:
            with archive.open(info) as file:
                return file.read(info.file_size + 1)
        except (zipfile.BadZipFile, *READ_ERRORS) as error:
            raise Unreadable(f"{path} cannot be read from its archive: {error}") from None

    path = _normal(info.filename)
    return Entry(path, info.external_attr >> 16, info.file_size, read)


def _decompressed(stream: IO[bytes], count_bytes: Callable[[int], None]) -> IO[bytes]:
    import lzma
    import tempfile

    plain = tempfile.SpooledTemporaryFile(16 * limits.MB)  # noqa: SIM115  entries read it later
    try:
        while block := stream.read(limits.MB):
            count_bytes(len(block))
            plain.write(block)
    except lzma.LZMAError as error:
        raise Damaged(str(error)) from None
    plain.seek(0)
    return plain


class _Rationed:
    """A file that refuses to be read past a ration. A tar's headers can claim any length."""

    def __init__(self, file: IO[bytes], ration: float) -> None:
        self.file, self.ration = file, ration
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int) -> bytes:
        self.ration -= size
        if size < 0 or self.ration < 0:
            raise Damaged("an entry's header is far too long")
        return self.file.read(size)


def _list_tar(name: str, file: IO[bytes], most_entries: int) -> list[Entry]:
    import tarfile

    entries: list[Entry] = []
    files: dict[str, Entry] = {}
    rationed: Any = _Rationed(file, TAR_HEADER_BYTES)
    try:
        archive = tarfile.TarFile(fileobj=rationed, errors="backslashreplace")
        for member in archive:
            rationed.ration = TAR_HEADER_BYTES
            if len(entries) == most_entries:
                raise Unreadable(f"{name} has more than {most_entries:,} entries.")
            entry = _tar_entry(archive, member, files)
            files[entry.path] = entry
            entries.append(entry)
    except tarfile.TarError as error:
        raise Damaged(str(error)) from None
    rationed.ration = float("inf")
    # Python takes a tar that stops between two entries for a whole one.
    file.seek(archive.offset)
    if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise Damaged("it ends too soon")
    return entries


def _tar_entry(
    archive: "tarfile.TarFile", member: "tarfile.TarInfo", earlier: dict[str, Entry]
) -> Entry:
    path = _normal(member.name + "/" if member.isdir() else member.name)
    if member.islnk() and (same := earlier.get(_normal(member.linkname))):  # a hard link
        return Entry(path, same.mode, same.size, same.read)
    if not member.isfile():
        return Entry(path, stat.S_IFDIR if member.isdir() else stat.S_IFLNK, 0, bytes)
    if member.size < 0:
        raise Damaged("an entry has a negative size")
    return Entry(path, stat.S_IFREG, member.size, partial(_read_member, archive, member))


def _read_member(archive: "tarfile.TarFile", member: "tarfile.TarInfo") -> bytes:
    import tarfile

    try:
        file = archive.extractfile(member)
        return file.read() if file else b""
    except (tarfile.TarError, Damaged) as error:
        raise Unreadable(f"{member.name} cannot be read from its archive: {error}") from None
