"""The `grader` command."""

import os
import sys

from grader.sandbox.worker import ONE_THREAD


def main() -> None:
    # Before NumPy loads: the arrays are small, and the cores are better spent on processes.
    os.environ.update(ONE_THREAD)
    from grader.commands import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
