"""A sandboxed worker's private scratch folder: a few files that exist only in its memory.

An answer that saves a debugging file keeps working, while the kernel refuses every real write.
So no submission can fill a disk or leave something for a later worker.
"""

import builtins
import errno
import io
import os
from typing import Any

FILES = 8
FILE_BYTES = 8 * 1024 * 1024


def install_scratch_folder() -> None:
    """Send `open` on a relative path to the scratch files."""
    free = [os.memfd_create("scratch") for _ in range(FILES)]
    named: dict[str, int] = {}
    real_open = builtins.open

    def scratch_open(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        if isinstance(file, int) or os.path.isabs(file):
            return real_open(file, mode, *arguments, **options)
        name = os.path.normpath(file)
        if name not in named:
            if "r" in mode:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
            if not free:
                raise OSError(errno.ENOSPC, f"an answer may write at most {FILES} files")
            named[name] = free.pop()
        descriptor = os.dup(named[name])
        if "w" in mode:
            os.ftruncate(descriptor, 0)
        os.lseek(descriptor, 0, os.SEEK_SET)
        return real_open(descriptor, mode, *arguments, **options)

    builtins.open = io.open = scratch_open
