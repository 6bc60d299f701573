import sys

import pytest

from grader.student.console import paragraph


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR", "TERM"):
        monkeypatch.delenv(name, raising=False)


def test_a_paragraph_is_wrapped_and_keeps_its_own_lines(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    paragraph(f"Run it again, but with --explain this time.\n\n  {'x' * 30}", "bold", indent=4)
    assert capsys.readouterr().out.split("\n") == [
        "    Run it again, but with",
        "    --explain this time.",
        "    ",
        f"      {'x' * 24}",
        "    xxxxxx",
        "",
    ]


@pytest.mark.parametrize(
    ("is_terminal", "variable", "is_styled"),
    [(True, "", True), (False, "", False), (True, "NO_COLOR", False), (False, "FORCE_COLOR", True)],
)
def test_only_our_own_styles_reach_a_terminal(
    capsys, monkeypatch, is_terminal, variable, is_styled
):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    if variable:
        monkeypatch.setenv(variable, "1")
    paragraph("a\x1b[2J", "bold red")
    assert capsys.readouterr().out == ("\x1b[1;31ma?[2J\x1b[0m\n" if is_styled else "a?[2J\n")
