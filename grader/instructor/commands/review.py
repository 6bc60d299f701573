"""grader review"""

import gc
import getpass
import re
import secrets
import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from grader.errors import GraderError
from grader.student.console import progress_bar, say

USUAL_PORT = 8765


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, metavar="DIR", help="the folder that `grade --out` wrote")
    add("--marker", metavar="NAME", help="marks go into reviews/NAME.csv (default: your login)")
    add("--port", type=int, metavar="N", help=f"default: {USUAL_PORT}, or any free one")


def run(arguments: Namespace) -> int:
    try:
        from grader.instructor.review.app import create_app, listen
    except ModuleNotFoundError as error:
        advice = 'In the grader\'s folder, run: pip install ".[review]"'
        raise GraderError(f"This needs {error.name}. {advice}") from None
    from grader.instructor.review.desk import Desk
    from grader.instructor.review.keeper import Keeper
    from grader.instructor.review.saving import marker_name

    if arguments.port is not None and not 0 <= arguments.port < 2**16:
        raise GraderError("--port should be a number from 0 to 65535.")
    marker = marker_name(arguments.marker or re.sub(r"\W", "_", getpass.getuser()))
    desk, token = Desk(arguments.results, arguments.course), secrets.token_urlsafe(24)
    with progress_bar("Reading", len(desk.store.paths())) as advance:
        desk.refresh(advance)
    gc.freeze()  # or each full collection would walk the whole term
    ports = [USUAL_PORT, 0] if arguments.port is None else [arguments.port]
    server = listen(create_app(desk, token, marker), ports)
    sys.setswitchinterval(
        0.0005
    )  # or a page waits 5 ms on the keeper after each file that it reads
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Keeper(desk), suppress(KeyboardInterrupt):
        say(
            f"Open http://127.0.0.1:{server.effective_port}/?token={token}",
            f"Marking as {marker}. Each mark is saved at once. Stop with Ctrl+C.",
        )
        server.run()
    return 0
