"""grader verify"""

import math
from argparse import ArgumentParser, Namespace
from concurrent.futures import as_completed
from statistics import median
from typing import Any

from rich.table import Table

from grader.commands import positive
from grader.instructor.course.catalog import Course
from grader.instructor.parallel import kept_launcher, process_pool, usable_cores
from grader.instructor.publishing.rehearsal import release_problems
from grader.instructor.sandbox.isolation import best_launcher
from grader.instructor.verify.proof import Proof
from grader.instructor.verify.prover import Prover
from grader.student.console import make_console, progress_bar

SECRETS_PER_TASK = 10


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="assignments (default: all)")
    add("--secrets", type=positive, default=1, metavar="N", help="how many secrets to try")
    add("--seed", default="verify", help="from which those secrets are made")
    add("--long", action="store_true", help="include the long training runs")
    add("--no-mutants", action="store_true", help="leave out mutation testing")
    add("--verbose", action="store_true", help="list the equivalent and the named mutants")
    add("--jobs", type=positive, metavar="N", help="processes (default: all cores)")


def run(arguments: Namespace) -> int:
    course = Course.open(arguments.course)
    proofs = {name: Proof(name) for name in course.select_authored(arguments.names)}
    jobs = arguments.jobs or usable_cores()
    secrets = [f"{arguments.seed} {number}" for number in range(1, arguments.secrets)]
    parts: list[Any] = [None]
    parts += [secrets[i : i + SECRETS_PER_TASK] for i in range(0, len(secrets), SECRETS_PER_TASK)]
    shares = 0 if arguments.no_mutants else math.ceil(jobs / len(proofs))
    parts += [slice(share, None, shares) for share in range(shares)]

    with process_pool(jobs) as pool:
        tasks = [
            pool.submit(_prove, course, name, arguments.seed, arguments.long, part)
            for name in proofs
            for part in parts
        ]
        with progress_bar("Verifying", len(tasks)) as advance:
            for task in as_completed(tasks):
                if task.exception():
                    pool.shutdown(cancel_futures=True)
                    break
                advance(1)
        for task in tasks:
            if not task.cancelled():
                proofs[task.result().name].merge(task.result())
    for proof in proofs.values():
        _show(proof, arguments.verbose)
    return int(any(proof.problems for proof in proofs.values()))


def _prove(course: Course, name: str, seed: str, long: bool, part: Any) -> Proof:
    """`part` is a share of the mutants, or some secrets, or None for the main proof."""
    launcher = kept_launcher(best_launcher, course.settings.limits_for(name))
    prover = Prover(course, name, launcher, seed, long and not isinstance(part, slice))
    if part is None:
        prover.prove()
        prover.proof.problems += release_problems(course, name)
    elif isinstance(part, slice):
        prover.try_mutants(part)
    else:
        for secret in part:
            prover.try_secret(secret)
    return prover.proof


def _show(proof: Proof, verbose: bool) -> None:
    console = make_console()
    table = Table(proof.name, "PyTorch", "right", "inside by", "mistakes", "outside by", box=None)
    for name, record in proof.exercises.items():
        inside = _times(1 / (record.worst_right or 1e-99))
        table.add_row(
            name,
            "-" if record.oracle is None else "agrees" if record.oracle <= 1 else "differs",
            str(record.right_answers),
            f"{inside} (statistical)" if record.statistical else inside,
            str(len(record.mistakes)),
            _times(record.nearest_mistake) if record.nearest_mistake < math.inf else "-",
        )
    console.print(table)
    summary = f" Secrets: {proof.secrets}."
    if proof.mutants:
        summary += f" Mutants: {proof.mutants}, of which {len(proof.equivalent)} are equivalent."
    console.print(summary)
    if searched := proof.lines.total():
        console.print(
            f" Of {searched} mutants searched, {proof.lines['own']} are shown their own line "
            f"and {proof.lines['other']} another."
        )
    console.print(f" {_order(proof)}", soft_wrap=True)
    if verbose:
        for line in [*(f"equivalent: {m}" for m in proof.equivalent), *sorted(proof.named)]:
            console.print(f"   {line}", style="dim", soft_wrap=True)
    for problem in proof.problems:
        console.print(f" {problem}", style="red", soft_wrap=True)
    verdict = "NOT verified" if proof.problems else "verified"
    console.print(f" {proof.name} is {verdict}.\n", style="bold")


def _order(proof: Proof) -> str:
    spans = [
        f"{words} {min(shares):.0%} to {max(shares):.0%} (median {median(shares):.0%})"
        for slips, words in ((1, "one slip"), (2, "two slips"))
        if (shares := proof.shares.get(slips))
    ]
    if proof.problems:
        return f"An exercise earns: {', '.join(spans) or 'no known mistake was tried'}."
    return f"An exercise earns: {', '.join(['right 100%', *spans, 'trivial 0%'])}."


def _times(ratio: float) -> str:
    return "over 1e6" if ratio > 1e6 else f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.1f}x"
