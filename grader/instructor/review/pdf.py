"""A PDF's pages as pictures, so that none of its scripts, links or forms reach the browser.

They are drawn by this module in a process of its own, walled in like a worker where Linux allows.
"""

import base64
import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path

from grader import limits
from grader.errors import Unreadable
from grader.files import PACKAGE

SECONDS, MEMORY_MB = 30, 1024
LONG_SIDE = 1600  # pixels
FONTS = ("/usr/share/fonts", "/usr/local/share/fonts")


def pages_of(pdf: bytes) -> tuple[list[str], int]:
    """The first pages as JPEG in base64, and how many pages there are."""
    command = [sys.executable, "-m", __name__]
    try:
        drawn = subprocess.run(
            command, input=pdf, capture_output=True, timeout=SECONDS, check=True, cwd=PACKAGE.parent
        )
        pages, count = json.loads(drawn.stdout)
    except (subprocess.SubprocessError, ValueError):
        raise Unreadable("This PDF is damaged, locked or too complex to draw.") from None
    return pages, count


def _draw() -> None:
    import pypdfium2
    from PIL import Image

    Image.preinit()
    data, pages = sys.stdin.buffer.read(), []
    _wall_in()
    document = pypdfium2.PdfDocument(data)
    for position in range(min(len(document), limits.SHOWN_PDF_PAGES)):
        page, picture = document[position], io.BytesIO()
        image = page.render(LONG_SIDE / max(page.get_size())).to_pil()
        image.convert("RGB").save(picture, "JPEG", quality=85)
        pages.append(base64.b64encode(picture.getvalue()).decode())
    print(json.dumps([pages, len(document)]))


def _wall_in() -> None:
    if sys.platform != "linux":
        return
    import landlock

    from grader.instructor.sandbox.confinement import Confinement

    packages = [path for path in sys.path if Path(path).is_relative_to(sys.prefix)]
    folders = [sys.base_prefix + "/lib", *packages, *FONTS]
    with contextlib.suppress(landlock.LandlockError):  # this kernel has none
        Confinement("landlock", [f for f in folders if Path(f).exists()], MEMORY_MB).apply()


if __name__ == "__main__":
    _draw()
