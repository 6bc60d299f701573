"""Collects the code files in one student's folder or archive, within the stated limits."""

import io
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath

from grader import limits
from grader.errors import Unreadable
from grader.loading.candidates import CODE_FILE, SubmittedFile

SKIPPED = {"__MACOSX", "__pycache__", "site-packages", "node_modules", "venv"}
# A folder that holds one of these is an environment, or the engine inside a released repository.
MARKERS = {"pyvenv.cfg", "conda-meta", "_released"}
DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


def is_skipped(part: str) -> bool:
    return part in SKIPPED or part.startswith(".")


def is_wanted(name: str) -> bool:
    return bool(CODE_FILE.match(name)) or name.lower().endswith(".zip")


def entry_name(entry: zipfile.ZipInfo) -> str:
    return entry.filename.replace("\\", "/").removeprefix("./")


def outside_environments(paths: Collection[str]) -> list[str]:
    """Of the paths in an archive or a repository, those that no marked folder holds."""
    marked = {
        path.partition(f"/{m}")[0] + "/" for path in paths for m in MARKERS if f"/{m}" in path
    }
    environments = tuple(sorted(marked)[:100])
    return [path for path in paths if not path.startswith(environments)]


class Collector:
    """Archives are read in memory and never unpacked, so no entry can write anywhere."""

    def __init__(self) -> None:
        self.files: list[SubmittedFile] = []
        self.others: list[str] = []  # the names of files that are not code
        self.seen = self.bytes = 0

    def add_folder(
        self, root: Path, prefix: str = "", attempt: int = 0, folder: Path | None = None
    ) -> None:
        if prefix.count("/") > limits.FOLDER_DEPTH:
            raise Unreadable(f"Folders are nested more than {limits.FOLDER_DEPTH} deep.")
        with os.scandir(folder or root) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        if folder and any(entry.name in MARKERS for entry in entries):
            return
        for entry in entries:
            if is_skipped(entry.name):
                continue
            self._count()
            name, path = printable(prefix + entry.name), Path(entry.path)
            if entry.is_dir(follow_symlinks=False):
                self.add_folder(root, name + "/", attempt, path)
            elif not is_wanted(entry.name):
                self.others.append(name)
            elif entry.is_symlink() and not _points_inside(path, root):
                raise Unreadable(f"{name} is a link to something outside the submission.")
            else:
                self.add_path(name, path, attempt)

    def add_path(self, name: str, path: Path, attempt: int = 0) -> None:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(f"{name} is not an ordinary file.")
        if not is_wanted(name):
            self.others.append(name)
            return
        self._weigh(name, status.st_size)
        self._add(name, path.read_bytes(), attempt, depth=0)

    def add_entry(
        self,
        name: str,
        archive: zipfile.ZipFile,
        entry: zipfile.ZipInfo,
        attempt: int = 0,
        depth: int = 0,
    ) -> None:
        path = PurePosixPath(entry_name(entry))
        if path.is_absolute() or ".." in path.parts:
            raise Unreadable(f"The zip entry {entry.filename} points outside its archive.")

        def read() -> bytes:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # Python bounds only these two while it reads, so the stated size could be a lie.
                raise Unreadable(f"{name} is packed by an unusual method. Use an ordinary zip.")
            try:
                with archive.open(entry) as file:
                    return file.read(entry.file_size + 1)
            except DAMAGED_ZIP as error:
                raise Unreadable(f"{name} cannot be read from its archive: {error}") from None

        self.add_stored(name, entry.external_attr >> 16, entry.file_size, read, attempt, depth)

    def add_stored(
        self,
        name: str,
        mode: int,
        size: int,
        read: Callable[[], bytes],
        attempt: int = 0,
        depth: int = 0,
    ) -> None:
        """A file in an archive or a repository. It is read only if it is wanted."""
        if any(map(is_skipped, PurePosixPath(name).parts)):
            return
        self._count()
        if not is_wanted(name):
            self.others.append(name)
        elif stat.S_ISLNK(mode):
            raise Unreadable(f"{name} is a link. Hand in the file itself.")
        else:
            self._weigh(name, size)
            self._add(name, read(), attempt, depth)

    def _add(self, name: str, data: bytes, attempt: int, depth: int) -> None:
        if not name.lower().endswith(".zip"):
            self.files.append(SubmittedFile(name, data, attempt))
            return
        if depth >= limits.ARCHIVE_DEPTH:
            raise Unreadable(f"{name}: archives are nested more than {limits.ARCHIVE_DEPTH} deep.")
        if data.count(b"PK\x01\x02") > 10 * limits.SUBMISSION_FILES:
            raise Unreadable(f"{name} has more than {10 * limits.SUBMISSION_FILES:,} entries.")
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
        except DAMAGED_ZIP:
            self.others.append(f"{name} (a damaged archive)")
            return
        inner = {entry_name(entry): entry for entry in archive.infolist() if not entry.is_dir()}
        for path in outside_environments(inner):
            self.add_entry(f"{name}/{path}", archive, inner[path], attempt, depth + 1)

    def _count(self) -> None:
        self.seen += 1
        if self.seen > limits.SUBMISSION_FILES:
            raise Unreadable(f"The submission has more than {limits.SUBMISSION_FILES:,} files.")

    def _weigh(self, name: str, size: int) -> None:
        self.bytes += size
        if size > limits.FILE_BYTES:
            raise Unreadable(f"{name} is past the limit of {limits.FILE_BYTES // limits.MB} MB.")
        if self.bytes > limits.SUBMISSION_BYTES:
            raise Unreadable(
                f"The submission is past the limit of {limits.SUBMISSION_BYTES // limits.MB} MB."
            )


def printable(name: str) -> str:
    """A file name whose bytes may not be UTF-8, as text that can be written anywhere."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def _points_inside(link: Path, root: Path) -> bool:
    target = Path(os.path.realpath(link))
    return target.is_relative_to(root.resolve()) and target.is_file()


def collect(path: Path) -> Collector:
    """The files of a folder, or a single file or archive."""
    collector = Collector()
    if path.is_dir():
        collector.add_folder(path)
    else:
        collector.add_path(printable(path.name), path)
    return collector
