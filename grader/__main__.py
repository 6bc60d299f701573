"""The `grader` command."""

import contextlib
import gc
import os
import sys

from grader.worker.launching import ONE_THREAD


def main() -> None:
    # Before NumPy loads: the arrays are small, and the cores are better spent on processes.
    os.environ.update(ONE_THREAD)
    is_check = sys.argv[1:2] == ["check"]
    # Start-up makes many objects and no garbage, and at the exit there is no need to look for any.
    gc.set_threshold(200_000 if is_check else 50_000)
    from grader.commands import run

    status = run(sys.argv[1:])
    if is_check:  # it leaves nothing open, so Python need take nothing apart
        with contextlib.suppress(BrokenPipeError):  # whoever read the output has gone
            sys.stdout.flush()
        os._exit(status)
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
