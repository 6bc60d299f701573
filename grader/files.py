"""Reading, writing and naming files."""

import io
import os
from collections.abc import Container
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "gb18030"]


def decode(data: bytes) -> str:
    """The text of a table, a word list or a course's file, in whatever encoding it was saved."""
    import chardet

    encoding = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)
    return io.TextIOWrapper(io.BytesIO(data), encoding["encoding"] or "utf-8", "replace").read()


def write_atomically(
    path: Path,
    content: str | bytes,
    mode: int = 0o666,
    staging: Path | None = None,
    durable: bool = False,
) -> None:
    """Replace a file, so that a crash or a full disk leaves the old one whole.

    The new content is first written in `staging`, by default beside the file. What cannot be made
    again is `durable`: it is on the disk before it takes the old file's place.
    """
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (staging or path.parent) / f".{path.name}.{os.getpid()}.partial"
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_zip(
    path: Path, files: dict[str, bytes], mode: int = 0o666, scripts: Container[str] = ()
) -> None:
    """`scripts` are the files that can be run."""
    import zipfile

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100700 if name in scripts else 0o100600) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    write_atomically(path, packed.getvalue(), mode)


def digest(*parts: str | bytes) -> str:
    """A fingerprint of the parts, in their order."""
    import hashlib

    state = hashlib.sha256()
    for part in parts:
        data = part.encode("utf-8", "replace") if isinstance(part, str) else part
        state.update(len(data).to_bytes(8, "little"))
        state.update(data)
    return state.hexdigest()[:32]


@cache
def engine_digest() -> str:
    """A fingerprint of the engine's code: marks and cached suites go stale when it changes."""
    return digest(*(path.read_bytes() for path in engine_paths()))


def engine_paths(package: Path = PACKAGE) -> list[Path]:
    """The engine's own files: no cache, and neither the course nor the checks that it may carry."""
    paths = []
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(name for name in folders if not name.startswith("_"))
        paths += [Path(folder, name) for name in sorted(names)]
    return paths


def cache_folder() -> Path:
    """The user's private cache. It is never inside a folder that a student handed in."""
    from platformdirs import user_cache_path

    folder = user_cache_path("backprop-grader")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
