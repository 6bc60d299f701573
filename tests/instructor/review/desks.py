"""A class to review, and the real server on it."""

import base64
import io
import re
import subprocess
import sys
from contextlib import contextmanager

from helpers import GRADER, NO_MEAN_TERM, RIGHT, ROOT, notebook, solution, starting_with, write

from grader.instructor.commands.grade import Options, grade_class
from grader.instructor.course.catalog import Course
from grader.instructor.marks.store import Store

SETTINGS = """
time_zone = "UTC"
[late]
percent_per_day = 10
[assignments.layernorm]
due = 2020-01-10 23:59:00
[[assignments.layernorm.written]]
name = "derivation"
points = 5
markers = ["ta1", "ta2"]
"""
DERIVATION = r"""## My derivation

With $u = \gamma \odot dy$ and $\hat x = (x - \mu) / \sigma$, the three paths give

$$
\begin{aligned}
\frac{\partial L}{\partial x_i} &= \frac{u_i}{\sigma} + \frac{\partial L}{\partial \mu} \frac{1}{D}
+ \frac{\partial L}{\partial \sigma^2} \frac{2 (x_i - \mu)}{D} \\
&= \frac{1}{\sigma} \left( u_i - \bar u - \frac{\hat x_i}{D} \sum_j u_j \hat x_j \right)
\end{aligned}
$$

![My graph](graph.png)
"""
RUN = "window.top.ran=1"
ELSEWHERE = "/elsewhere"  # on the test's own server, which would see the request
SVG = f"""<svg xmlns="http://www.w3.org/2000/svg" width="120" height="40" onload="{RUN}">
<script>{RUN}</script><image href="{ELSEWHERE}"/><text y="25">An SVG</text></svg>"""
MARKUP = f"""<script>{RUN}</script><img src=x onerror="{RUN}"><img src="{ELSEWHERE}">
<style>body {{ display: none }}</style><iframe src="{ELSEWHERE}"></iframe>{SVG}
<form action="/mark" id="paper"><button>Pressed</button></form><a href="javascript:{RUN}">A link</a>
<meta http-equiv="refresh" content="0; url={ELSEWHERE}"><base href="{ELSEWHERE}">
<p class="banner" style="position: fixed" data-pages="{ELSEWHERE}">Still text</p>
"""
MARKDOWN = rf"""{MARKUP}

[A link]({ELSEWHERE}) ![An image]({ELSEWHERE}) ![Attached](attachment:a.svg)
$\text{{<img src=x onerror={RUN}>}} \href{{javascript:{RUN}}}{{y}}$ $\def\a{{\a\a}}\a$
"""
NAME = f"<img src=x onerror={RUN}>"
COPIED = starting_with(
    "# first squash everything into rows, then unsquash it\nzork = np.abs(x).max() * 0\n"
    "# my trick against overflow, from the evening tutorial\nblip = [zork, np.sqrt(eps + 7)]"
)


def text_cell(text, **more):
    return {"cell_type": "markdown", "source": text, **more}


def drawn(kind):
    from matplotlib.figure import Figure

    figure, file = Figure((4, 2)), io.BytesIO()
    figure.text(0.1, 0.5, r"By hand: $dx = (u - \bar{u}) / \sigma$", size=14)
    figure.savefig(file, format=kind)
    return file.getvalue()


def hostile_files():
    bundles = [{"text/html": MARKUP}, {"image/svg+xml": SVG}, {"application/javascript": RUN}]
    bundles += [{"image/png": f'" onerror="{RUN}'}, {"text/markdown": MARKDOWN}]
    outputs = [{"data": bundle} for bundle in bundles] + [{"text": MARKUP}, 7]
    attached = {"a.svg": {"image/svg+xml": base64.b64encode(SVG.encode()).decode()}}
    code = starting_with(f"print({NAME!r})\nraise ValueError('</pre>{NAME}')")
    cell = {"cell_type": "code", "source": code, "outputs": outputs}
    scripted = b"/Type /Catalog /OpenAction << /S /JavaScript /JS (app.alert(1)) >>"
    return {
        "layernorm.ipynb": notebook(text_cell(MARKDOWN, attachments=attached), cell),
        f"{NAME}.md": MARKDOWN,
        "page.html": MARKUP,
        "figure.svg": SVG,
        "fake.png": MARKUP,
        "fake.pdf": MARKUP,
        "scripted.pdf": drawn("pdf").replace(b"/Type /Catalog", scripted),
    }


def special_students():
    return {
        "s000": {
            "layernorm.ipynb": notebook(text_cell(DERIVATION), NO_MEAN_TERM),
            "graph.png": drawn("png"),
        },
        "s001": {"layernorm.py": RIGHT, "derivation.pdf": drawn("pdf")},
        "s002": {"layernorm.py": solution("layernorm", "u = dy * gamma", "u = dy * gamma + 0.3")},
        "s003": {"layernorm.py": NO_MEAN_TERM},
        "s004": {
            "layernorm.py": starting_with(
                "open('notes.txt', 'w')\nimport subprocess\nsubprocess.run('true')"
            )
        },
        "s005": {"layernorm.py": COPIED},
        "s006": {"layernorm.py": COPIED.replace("blip", "pair")},
        "s007": {"layernorm.ipynb": "{"},
        NAME: hostile_files(),
    }


def class_files(size):
    """Of the ordinary students, a third leave out the mean's term, and a third err unnamed."""
    students = special_students()
    usual = [{"layernorm.py": RIGHT}, students["s002"], students["s003"]]
    students |= {f"s{n:03}": usual[n % 3] for n in range(len(students) - 1, size - 1)}
    return {f"{id}/{name}": data for id, own in students.items() for name, data in own.items()}


class Replaying:
    """The real checks judge each different answer once, and its judgement serves its twins."""

    def __init__(self, home):
        write(home, {"course.toml": SETTINGS})
        sample = write(home / "sample", class_files(0))
        grade_class(Course(ROOT, home), Options(sample, home / "judged", jobs=1))
        store, self.known = Store(home / "judged"), {}
        for folder in store.assignments_by_folder():
            ledger = store.open((folder, "layernorm")).ledger
            for attempt in ledger.attempts:
                answer = store.record.file(next(iter(attempt.files.values())))
                self.known[answer] = ledger.judged[attempt.work].judgements

    def __call__(self, tasks):
        return ((task, self.known[task.files[0].data]) for task in tasks)


@contextmanager
def serving(out, port=0):
    """Yields the link that it prints, and the process."""
    command = [*GRADER, "review", str(out), "--marker", "ta1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=sys.stderr, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0], server
        finally:
            server.terminate()
