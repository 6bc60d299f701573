"""The rules that drills practise. A hint points at the idea, and never gives the formula."""

from collections.abc import Iterable
from typing import NamedTuple


class Rule(NamedTuple):
    title: str
    hint: str


# Those that are more often the trouble come first.
RULES = {
    "paths": Rule(
        "values that are read more than once",
        "A value moves the loss through every line that reads it. How do those effects combine?",
    ),
    "broadcast": Rule(
        "broadcasting",
        "Broadcasting uses each entry many times. Along which axis was it copied, and what "
        "becomes of the copies' gradients? The result must have the value's own shape.",
    ),
    "matmul": Rule(
        "matrix products",
        "Write out one entry of the matrix product, and see which entries of the result one "
        "entry of your factor feeds. The shapes leave only one way to arrange that.",
    ),
    "transpose": Rule(
        "transposes",
        "The line uses the value transposed. Find the gradient for the transposed array first, "
        "and then ask where each of its entries belongs.",
    ),
    "mean": Rule(
        "means",
        "If one entry moves a little, how far does the mean move? Count exactly the entries "
        "that go into one mean, and take that count from a shape, since the sizes change.",
    ),
    "total": Rule(
        "sums over an axis",
        "If one entry moves a little, which sum moves, and how far? Every entry needs a "
        "gradient of its own.",
    ),
    "quotient": Rule(
        "quotients",
        "Is the value above the bar or below it? Above, the rest is only a factor. Below, think "
        "of a negative power: which way does the result move, and how fast?",
    ),
    "kink": Rule(
        "maxima and absolute values",
        "The function is made of two straight pieces. Which piece is each entry on, and what is "
        "that piece's slope?",
    ),
    "mask": Rule("masks", "Some entries are replaced by 0. Can such an entry still move the loss?"),
    "sigmoid": Rule(
        "the sigmoid",
        "This is the sigmoid. Take it apart into a negation, an exponential and a reciprocal, "
        "or recall how its slope follows from its own output.",
    ),
    "tanh": Rule(
        "tanh",
        "The slope of tanh can be written with its output alone, so keep its input and its "
        "output apart. What is inside it has a slope too.",
    ),
    "log": Rule(
        "logarithms",
        "A logarithm's slope depends on all that is inside it, and not on its result. Work from "
        "the outside in.",
    ),
    "root": Rule(
        "square roots",
        "A square root is a power. Which one? Then go on to what is under the root.",
    ),
    "exp": Rule(
        "exponentials",
        "How is an exponential's slope related to its value? Anything else in the exponent has "
        "a slope too, sign included.",
    ),
    "sine": Rule(
        "sines and cosines",
        "Sketch the wave just right of 0: does it rise or fall? Its slope is taken at the same "
        "angle, and a factor inside the angle counts too.",
    ),
    "power": Rule(
        "powers",
        "Differentiating a power changes both the exponent and the factor in front. It is taken "
        "at the whole base, and not at the result.",
    ),
    "product": Rule(
        "products",
        "Hold the other factor still. If this one moves a little, how far does the product move?",
    ),
    "difference": Rule(
        "differences", "The value is taken away. If it grows, which way does the result move?"
    ),
    "scale": Rule(
        "constant factors", "What does a constant factor do to a small change in the value?"
    ),
    "sum": Rule(
        "sums",
        "If one term moves a little, how far does the result move, and in which direction?",
    ),
}


def in_order(rules: Iterable[str]) -> list[str]:
    wanted = set(rules)
    return [rule for rule in RULES if rule in wanted]


def hints_on(rules: Iterable[str]) -> list[str]:
    return [RULES[rule].hint for rule in in_order(rules)]
