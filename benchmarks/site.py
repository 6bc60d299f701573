"""The course's site in Chromium, served on loopback under a sub-path."""

import re
import shutil
import statistics
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.measure import GRADER, chosen, heading, measure, row
from grader.instructor.course.catalog import BUILT_IN, Course
from grader.instructor.course.solution import REGION

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
REPEATS = 3
# The page's own clock, from the start of its loading until the status line is at rest.
AT_REST = """() => new Promise((resolve) => {
  const status = document.getElementById("status");
  const look = () => /^(?!Loading)/.test(status.textContent) && status.className !== "busy"
    && resolve(performance.now() / 1000);
  new MutationObserver(look).observe(status, { childList: true });
  look();
})"""
CLICK = "(id) => (document.getElementById(id).click(), performance.now() / 1000)"
FIRST_PAINT = "performance.getEntriesByName('first-contentful-paint')[0].startTime / 1000"


class _Silent(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: Any) -> None:
        pass


def in_chromium(scratch: Path) -> None:
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        sys.exit("This part needs Chromium on the PATH.")
    course, folder = Course(BUILT_IN, scratch), scratch / "www" / "course"
    cold, again = (measure(*GRADER, "site", folder).seconds for _ in range(2))
    print(f"\nBuilding the site takes {cold:.0f} s with an empty cache, and {again:.0f} s after.")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Silent, directory=str(folder.parent)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    lessons = f"http://127.0.0.1:{server.server_port}/course/lessons"
    columns = ("lesson shows", "ready", "first check", "later check", "with a slip", "short run")
    heading("The site, in seconds", "Assignment", *columns)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        for name in chosen(course.select(None)):
            with browser.new_context() as context:  # with an empty cache
                page = context.new_page()
                page.goto(f"{lessons}/{name}.html")
                row(name, *(f"{seconds:.2f}" for seconds in _times(page, course.solution(name))))
    server.shutdown()


def _times(page: Any, solution: str) -> list[float]:
    ready = page.evaluate(AT_REST)
    _write(page, solution)
    first = _seconds_for(page, "check")
    if page.get_attribute("#status", "class") != "passed":
        raise RuntimeError(f"The solution does not pass: {page.inner_text('#checks')}")
    later = statistics.median(_seconds_for(page, "check") for _ in range(REPEATS))
    _write(page, _with_a_slip(solution))
    slip = _seconds_for(page, "check")
    times = [page.evaluate(FIRST_PAINT), ready, first, later, slip]
    if page.query_selector("#train"):
        _write(page, solution)
        times.append(_seconds_for(page, "train"))
    return times


def _with_a_slip(solution: str) -> str:
    """The first product in an answer becomes a sum."""
    starts = (region.start("body") for region in REGION.finditer(solution) if " * " in region[0])
    start = next(starts, 0)
    return solution[:start] + re.sub(r" \* ", " + ", solution[start:], count=1)


def _write(page: Any, code: str) -> None:
    page.focus(".cm-content")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(code)


def _seconds_for(page: Any, button: str) -> float:
    started = page.evaluate(CLICK, button)
    return float(page.evaluate(AT_REST) - started)
