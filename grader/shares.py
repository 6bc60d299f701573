"""From near misses to points. It needs only a stored judgement, so a new share reruns no code."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from grader.feedback import Check, CheckStatus, ExerciseResult, NearMiss
from grader.results import Judgement
from grader.text import number, squashed

Shares = Mapping[str, float]  # course.toml's, by diagnosis or by one of the next two keys
DEFAULT, FOLLOW_THROUGH = "default", "follow_through"
ONE_SLIP = 0.5
CREDIT = "credit"  # the name of the check that holds it
BY_HAND = "by hand"  # the name of the check that holds a hand mark's change


def with_shares(judgement: Judgement, shares: Shares) -> Judgement:
    if not any(exercise.near_misses for exercise in judgement.exercises):
        return judgement
    return replace(judgement, exercises=[scored(each, shares) for each in judgement.exercises])


def scored(exercise: ExerciseResult, shares: Shares) -> ExerciseResult:
    if not exercise.near_misses:
        return exercise
    typed = {squashed(key): share for key, share in shares.items()}
    ids = (id for miss in exercise.near_misses for id in (*miss.slips, *miss.inherited))
    shares = {
        k: typed[squashed(k)] for k in (DEFAULT, FOLLOW_THROUGH, *ids) if squashed(k) in typed
    }
    misses = [
        replace(miss, credit=round(_earned(miss, shares) - miss.checked, 6))
        for miss in exercise.near_misses
    ]
    checks = _own_checks(exercise)
    # As a check of its own, so that the checks' scores add up to the exercise's.
    if credit := round(sum(miss.credit for miss in misses), 6):
        status: CheckStatus = "passed" if credit > 0 else "failed"
        checks.append(Check(CREDIT, "Credit for how near to right it is.", status, credit))
    score = rounded_down(sum(check.score for check in checks))
    return replace(exercise, near_misses=misses, checks=checks, score=score)


def _own_checks(exercise: ExerciseResult) -> list[Check]:
    return [check for check in exercise.checks if check.name != CREDIT or check.max_score]


def rounded_down(points: float) -> float:
    """So that rounding never gives full marks."""
    return math.floor(100 * points + 0.01) / 100


def _earned(miss: NearMiss, shares: Shares) -> float:
    ids = (*miss.slips, *miss.inherited)
    if miss.is_at_edge and not any(id in shares for id in ids):
        # The cases' weights decide, but it is no worse than a slip that shows everywhere.
        alone = max(miss.checked, shares.get(DEFAULT, ONE_SLIP) * miss.worth)
    else:
        alone = miss.mended * _share(miss, ids, shares)
    if not miss.follows:
        return alone
    charged_twice = max(0.0, miss.mended * _share(miss, miss.slips, shares) - alone)
    return alone + shares.get(FOLLOW_THROUGH, 1.0) * charged_twice


def _share(miss: NearMiss, ids: Sequence[str], shares: Shares) -> float:
    """Shares multiply, so a second slip can only lower a mark."""

    def of(id: str) -> float:
        if id in shares:
            return shares[id]
        if id in miss.spec_shares:
            return min(miss.spec_shares[id], shares.get(DEFAULT, 1.0))
        return shares.get(DEFAULT, ONE_SLIP)

    return math.prod(map(of, ids))


def account(exercise: ExerciseResult) -> list[str]:
    """Sentences that say where each point of a failing exercise went."""
    if exercise.status in ("passed", "not_started") or not exercise.max_score:
        return []
    if any(check.name == BY_HAND for check in exercise.checks):
        return []
    # The largest part of each sum takes up the rounding, so the figures add up as they are shown.
    checks = _own_checks(exercise)
    checked = rounded_down(sum(check.score for check in checks))
    lost = {
        status: sum(c.max_score - c.score for c in checks if c.status == status)
        for status in ("failed", "skipped")
    }
    lost = _adding_up_to(exercise.max_score - checked, lost)
    parts = [f"{number(points)} on {status} checks" for status, points in lost.items()]
    line = f"The checks give {number(checked)} of {number(exercise.max_score)}"
    line += f": it loses {' and '.join(parts)}." if parts else "."
    return [line, *_credit_lines(exercise, exercise.score - checked)]


def _credit_lines(exercise: ExerciseResult, total: float) -> Iterator[str]:
    credits: dict[str, float] = {}
    for miss in exercise.near_misses:
        reason = _reason(miss)
        credits[reason] = credits.get(reason, 0.0) + miss.credit
    for reason, points in _adding_up_to(total, credits).items():
        change = f"gets {number(points)} back" if points > 0 else f"loses {number(-points)} more"
        yield f"It {change}, because {reason}."
    for reason, miss in {_reason(miss): miss for miss in exercise.near_misses}.items():
        if not miss.is_at_edge and not credits[reason]:
            yield f"Although {reason}, that earns no credit in this exercise."


def _reason(miss: NearMiss) -> str:
    names = ", ".join(miss.outputs) if len(miss.outputs) <= 5 else f"{len(miss.outputs)} outputs"
    subject = f"{names} {'is' if len(miss.outputs) == 1 else 'are'}" if names else "it is"
    if miss.follows and not miss.slips:
        return f"{subject} wrong only through {miss.follows}, and a slip is charged once"
    ids = f" ({', '.join(dict.fromkeys(miss.slips))})" if miss.slips else ""
    if miss.is_at_edge:
        return f"{subject} wrong only on hard cases{ids}"
    count = "one slip" if len(miss.slips) == 1 else "two slips"
    beside = f", apart from the one in {miss.follows}" if miss.follows else ""
    further = ", with a further fault on hard cases" if miss.mended < miss.worth else ""
    return f"{subject} {count} from right{ids}{beside}{further}"


def _adding_up_to(total: float, parts: dict[str, float]) -> dict[str, float]:
    rounded = {name: round(points, 2) for name, points in parts.items() if abs(points) > 1e-4}
    if rounded:
        largest = max(rounded, key=lambda name: abs(parts[name]))
        rounded[largest] = round(rounded[largest] + total - sum(rounded.values()), 2)
    return {name: points for name, points in rounded.items() if points}
