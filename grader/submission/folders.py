"""Collects the files in one student's folder or archive, within the stated limits."""

import contextlib
import io
import os
import stat
from collections.abc import Callable, Collection, Iterable
from pathlib import Path, PurePosixPath

from grader import limits
from grader.errors import Unreadable
from grader.submission.archives import ARCHIVE, OPENED, Damaged, Entry, list_archive
from grader.submission.candidates import CODE_FILE, SubmittedFile

SKIPPED = {"__MACOSX", "__pycache__", "site-packages", "node_modules"}
DATA_SUFFIXES = tuple(".json .txt .csv .tsv .toml .yaml .yml .ini .cfg .npy .npz .pkl".split())  # noqa: SIM905
ENGINE_MARKER = "_released"  # in the copy of the engine that a released repository holds
ENVIRONMENT_MARKERS = {"pyvenv.cfg", "conda-meta"}
# Students also keep their work at the top of an environment, so only these parts are skipped.
ENVIRONMENT_PARTS = ENVIRONMENT_MARKERS | set(
    """bin sbin scripts lib lib64 libs libexec library include share etc man ssl dlls tools pkgs
    envs condabin shell compiler_compat x86_64-conda-linux-gnu""".split()  # noqa: SIM905
)


def is_skipped(part: str) -> bool:
    return part in SKIPPED or part.startswith(".")


def is_wanted(name: str) -> bool:
    return bool(CODE_FILE.match(name) or OPENED.search(name))


def is_data(name: str, size: int) -> bool:
    return name.lower().endswith(DATA_SUFFIXES) and size <= limits.DATA_FILE_BYTES


def installed(folder: str, names: Collection[str]) -> set[str]:
    """Of the names in a folder, those that a tool put there. The top folder is called ""."""
    if folder and ENGINE_MARKER in names:
        return set(names)
    if folder == "venv" or not ENVIRONMENT_MARKERS.isdisjoint(names):
        return {name for name in names if name.lower() in ENVIRONMENT_PARTS}
    return set()


def outside_environments(paths: Iterable[str], folder: str = "", depth: int = 0) -> list[str]:
    """Of the paths in an archive or a repository, those that are the student's own."""
    if depth > limits.FOLDER_DEPTH:
        return list(paths)
    below: dict[str, list[str]] = {}
    for path in paths:
        below.setdefault(path.partition("/")[0], []).append(path)
    skipped, kept = installed(folder, below), []
    for name in (name for name in below if name not in skipped):
        kept += [path for path in below[name] if path == name]
        if inside := [path[len(name) + 1 :] for path in below[name] if path != name]:
            kept += [f"{name}/{path}" for path in outside_environments(inside, name, depth + 1)]
    return kept


class Collector:
    """Archives are never unpacked by name, so no entry can write anywhere."""

    def __init__(self) -> None:
        self.files: list[SubmittedFile] = []
        self.others: list[str] = []  # the names of files that are not code
        self.other_entries: list[Entry] = []  # the same files, unread
        self.unopened: list[str] = []  # those of them that are archives, each with the cause
        self.seen = self.bytes = 0
        self._data: list[Entry] = []

    @property
    def with_data(self) -> list[SubmittedFile]:
        """All that an answer could import or open."""
        return [*self.files, *self.data]

    @property
    def data(self) -> list[SubmittedFile]:
        """The data files, read now. The smallest go first, so a data set crowds out no others."""
        kept, room = [], limits.DATA_BYTES
        for entry in sorted(self._data, key=lambda e: (e.size, e.path))[: limits.DATA_FILES]:
            if (room := room - entry.size) >= 0:
                with contextlib.suppress(Unreadable, OSError):
                    kept.append(SubmittedFile(entry.path, entry.read()))
        return sorted(kept, key=lambda file: file.name)

    def add_folder(self, root: Path, prefix: str = "", folder: Path | None = None) -> None:
        if prefix.count("/") > limits.FOLDER_DEPTH:
            raise Unreadable(f"Folders are nested more than {limits.FOLDER_DEPTH} deep.")
        with os.scandir(folder or root) as listing:
            entries = {entry.name: entry for entry in listing}
        for key in sorted(entries.keys() - installed(folder.name if folder else "", entries)):
            if is_skipped(key):
                continue
            self._count()
            entry = entries[key]
            name, path = printable(prefix + entry.name), Path(entry.path)
            if entry.is_dir(follow_symlinks=False):
                self.add_folder(root, name + "/", path)
            elif not is_wanted(entry.name):
                status = entry.stat(follow_symlinks=False)
                self._add_other(Entry(name, status.st_mode, status.st_size, path.read_bytes))
            elif entry.is_symlink() and not _points_inside(path, root):
                raise Unreadable(f"{name} is a link to something outside the submission.")
            else:
                self.add_path(name, path)

    def add_path(self, name: str, path: Path) -> None:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(f"{name} is not an ordinary file.")
        if is_wanted(name):
            self._weigh(name, status.st_size)
            self._add(name, path.read_bytes(), depth=0)
        else:
            self._add_other(Entry(name, path.lstat().st_mode, status.st_size, path.read_bytes))

    def add_entries(self, prefix: str, entries: dict[str, Entry], depth: int = 0) -> None:
        """Part of an archive, by the paths below `prefix`."""
        for path in outside_environments(entries):
            entry = entries[path]
            if not entry.path or entry.path.endswith("/"):
                continue
            if entry.path.startswith("/") or ".." in entry.path.split("/"):
                raise Unreadable(f"The entry {entry.path} points outside its archive.")
            name = f"{prefix}/{path}".strip("/")
            self.add_stored(name, entry.mode, entry.size, entry.read, depth)

    def add_stored(
        self, name: str, mode: int, size: int, read: Callable[[], bytes], depth: int = 0
    ) -> None:
        """A file in an archive or a repository. It is read only if it is wanted."""
        if any(map(is_skipped, PurePosixPath(name).parts)):
            return
        self._count()
        if not is_wanted(name):
            self._add_other(Entry(name, mode, size, read))
        elif stat.S_ISLNK(mode):
            raise Unreadable(f"{name} is a link. Hand in the file itself.")
        else:
            self._weigh(name, size)
            self._add(name, read(), depth)

    def _add_other(self, entry: Entry) -> None:
        if ARCHIVE.search(entry.path):
            self._leave_unopened(entry.path, "only zip and tar archives are opened")
            return
        self.others.append(entry.path)
        self.other_entries.append(entry)
        # Zips made on Windows give no kind of file.
        if is_data(entry.path, entry.size) and stat.S_IFMT(entry.mode) in (0, stat.S_IFREG):
            self._data.append(entry)

    def _leave_unopened(self, name: str, cause: str) -> None:
        self.unopened.append(f"{name} ({cause})")
        self.others.insert(0, self.unopened[-1])  # only the first few are shown

    def _add(self, name: str, data: bytes, depth: int) -> None:
        if not OPENED.search(name):
            self.files.append(SubmittedFile(name, data))
            return
        if depth >= limits.ARCHIVE_DEPTH:
            raise Unreadable(f"{name}: archives are nested more than {limits.ARCHIVE_DEPTH} deep.")
        most = 10 * limits.SUBMISSION_FILES  # an environment's files are listed, and then skipped
        if data.count(b"PK\x01\x02") > most:
            raise Unreadable(f"{name} has more than {most:,} entries.")
        try:
            entries = list_archive(name, io.BytesIO(data), self._count_unpacked, most)
        except Damaged:
            self._leave_unopened(name, "a damaged archive")
            return
        self.add_entries(name, {entry.path: entry for entry in entries}, depth + 1)

    def _count(self) -> None:
        self.seen += 1
        if self.seen > limits.SUBMISSION_FILES:
            raise Unreadable(f"The submission has more than {limits.SUBMISSION_FILES:,} files.")

    def _weigh(self, name: str, size: int) -> None:
        if size > limits.FILE_BYTES:
            raise Unreadable(f"{name} is past the limit of {limits.FILE_BYTES // limits.MB} MB.")
        self._count_unpacked(size)

    def _count_unpacked(self, size: int) -> None:
        self.bytes += size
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
