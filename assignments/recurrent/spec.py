from collections.abc import Callable
from typing import Any

import numpy as np

from grader.spec import (
    Array,
    Assignment,
    Backward,
    Forward,
    Hints,
    Inputs,
    Mistake,
    Rng,
    case,
    load_solution,
    only_in,
    sizes,
)

solution = load_solution(__file__)

# Cases. Those of the two steps come from their shapes.


def weights(rng: Rng, d: int, h: int, blocks: int = 1) -> Inputs:
    """Small enough that rounding errors do not grow from step to step."""
    Wx, Wh = (rng.normal(size=(size, blocks * h)) / size**0.5 for size in (d, h))
    return dict(Wx=Wx, Wh=0.8 * Wh, b=0.5 * rng.normal(size=blocks * h))


def big_rnn_batch(rng: Rng) -> Inputs:
    """a large batch"""
    x, prev_h = rng.normal(size=(600, 11)), rng.normal(size=(600, 13))
    return dict(x=x, prev_h=prev_h, **weights(rng, 11, 13))


def big_lstm_batch(rng: Rng) -> Inputs:
    """a large batch"""
    x, (prev_h, prev_c) = rng.normal(size=(400, 6)), rng.normal(size=(2, 400, 7))
    return dict(x=x, prev_h=prev_h, prev_c=prev_c, **weights(rng, 6, 7, blocks=4))


def sequence(rng: Rng, n: int, t: int, d: int, h: int) -> Inputs:
    return dict(x=rng.normal(size=(n, t, d)), h0=rng.normal(size=(n, h)), **weights(rng, d, h))


def short(rng: Rng) -> Inputs:
    """a few short sequences"""
    return sequence(rng, 2, *sizes(rng, 3))


def other_sizes(rng: Rng) -> Inputs:
    """sequences of other sizes"""
    return sequence(rng, *sizes(rng, 4, low=2))


def one_step(rng: Rng) -> Inputs:
    """one sequence of one step"""
    return sequence(rng, 1, 1, *sizes(rng, 2))


@case(weight=0.2)
def long_memory(rng: Rng) -> Inputs:
    """30 steps that forget little, and a loss on the last state alone"""
    inputs, dh = sequence(rng, 1, 30, 2, 3), np.zeros((1, 30, 3))
    dh[:, -1] = rng.normal(size=3)
    rotation = np.linalg.qr(inputs["Wh"])[0]
    return {name: 0.15 * array for name, array in inputs.items()} | dict(Wh=rotation, dh=dh)


def many(rng: Rng) -> Inputs:
    """a large batch of long sequences"""
    return sequence(rng, 24, 40, 9, 7)


# Invariants


def input_balances_weights(dx: Array, dWx: Array, x: Array, Wx: Array) -> tuple[Array, Array]:
    """sum(dx * x) = sum(dWx * Wx), since stretching x does just what stretching Wx does."""
    return np.sum(dx * x), np.sum(dWx * Wx)


def state_balances_weights(
    dprev_h: Array, dWh: Array, prev_h: Array, Wh: Array
) -> tuple[Array, Array]:
    """In one step, sum(dprev_h * prev_h) = sum(dWh * Wh)."""
    return np.sum(dprev_h * prev_h), np.sum(dWh * Wh)


# Pictures


def gradient_through_time(
    figure: Any, rnn_forward: Callable[..., Any], rnn_backward: Callable[..., Any]
) -> None:
    """The gradient that each input gets from the last state. It vanishes or it explodes."""
    rng, axes = np.random.default_rng(0), figure.subplots()
    x, (Wx, Wh) = rng.normal(size=(8, 50, 32)), rng.normal(size=(2, 32, 32)) / 32**0.5
    for gain in (0.5, 1, 2, 4):
        h, cache = rnn_forward(x.copy(), np.zeros((8, 32)), 0.5 * Wx, gain * Wh, np.zeros(32))
        dh = np.zeros(h.shape)
        dh[:, -1] = 1
        dx = rnn_backward(dh, cache)[0]
        axes.semilogy(np.linalg.norm(dx, axis=(0, 2))[::-1], label=f"Wh times {gain}")
    axes.set(xlabel="steps before the loss", ylabel="length of dx")
    axes.legend()


# Hints for one output or one edge, in the order in which to mend them

PRODUCT_HINTS = [
    "db is right, so the gradient of a is too. What is left is the rule for a matrix product.",
    "Wh is square, so a missing transpose raises no error. Work it out as for Wx, which is not.",
]
RNN_STEP_HINTS: Hints = {
    "db": [
        "Call the sum inside the tanh a, and find its gradient first.",
        "The slope of tanh can be written with its output alone. Every row uses the same b.",
    ],
    ("dx", "dWx", "dprev_h", "dWh"): PRODUCT_HINTS,
}
THROUGH_TIME_HINTS: Hints = {
    "dh0": [
        "Start at the last step, whose state feeds only the loss.",
        "Every other state feeds two things. What does the chain rule do where paths meet?",
    ],
    "dx": ["dh0 is right, so the way back is too. Is each step's dx put at its own time?"],
    ("db", "dWx", "dWh"): [
        "Every step uses the same parameters. What happens to the steps' parts?"
    ],
    "long_memory": ["The loss reaches the first state through all the others. Do you stop early?"],
}
LSTM_HINTS: Hints = {
    "dprev_c": [
        "next_c is used twice: it is handed on, and it goes into next_h. Find its whole gradient.",
        "On the way from next_c to next_h there are two boxes, and from prev_c to next_c only one.",
    ],
    "db": [
        "Each gate multiplies one other thing. That, times the product's gradient, is the gate's.",
        "Take each gate back through its own sigmoid or tanh, and join the four in their order.",
    ],
    ("dx", "dWx", "dprev_h", "dWh"): PRODUCT_HINTS[:1],
}

RNN_STEP: Inputs = dict(
    shapes=dict(x="n d", prev_h="n h", Wx="d h", Wh="h h", b="h"),
    large=big_rnn_batch,
    tolerance=1e-3,  # where tanh is near 1, single precision keeps few digits of its slope
    forbids=["torch.nn.RNNCell", "torch.rnn_tanh_cell"],
)
RNN: Inputs = dict(
    cases=[short, other_sizes], hard=[one_step, long_memory], large=many, forbids=["torch.nn.RNN"]
)
LSTM_STEP: Inputs = dict(
    shapes=dict(x="n d", prev_h="n h", prev_c="n h", Wx="d 4*h", Wh="h 4*h", b="4*h"),
    large=big_lstm_batch,
    forbids=["torch.nn.LSTMCell", "torch.lstm_cell"],
)
STEPS_BACK = ["rnn_step_backward", "lstm_step_backward"]

assignment = Assignment(
    title="Recurrent networks",
    order=16,
    exercises=[
        Forward(
            "rnn_step_forward",
            points=1,
            returns="next_h",
            **RNN_STEP,
            hints=[
                "Each row of x and of prev_h is one example, so the weights go on the right.",
                "Add all three parts before the tanh.",
                "Write the backward pass on paper. Whatever it uses belongs in the cache.",
            ],
        ),
        Backward(
            "rnn_step_backward",
            points=2,
            forward=solution.rnn_step_forward,
            **RNN_STEP,
            invariants=[input_balances_weights, state_balances_weights],
            hints=[
                "Go back through the tanh first.",
                "A sum hands the same gradient to each of its three parts.",
                "Two of those are matrix products, and the third is a broadcast.",
            ],
            hints_for=RNN_STEP_HINTS,
        ),
        Forward(
            "rnn_forward",
            points=1,
            returns="h",
            **RNN,
            hints=[
                "Time is axis 1 of x and of h.",
                "Each step starts from the state that the one before it made. h leaves h0 out.",
                "The backward pass visits every step, so keep every step's cache.",
            ],
        ),
        Backward(
            "rnn_backward",
            points=4,
            forward=solution.rnn_forward,
            returns=["dx", "dh0", "dWx", "dWh", "db"],
            **RNN,
            invariants=[input_balances_weights],
            hints=[
                "Visit the steps from last to first.",
                "A state's gradient has one part from the loss, and one from the next step.",
                "Each step adds its part to the parameters' gradients.",
            ],
            hints_for=THROUGH_TIME_HINTS,
        ),
        Forward(
            "lstm_step_forward",
            points=2,
            returns=["next_h", "next_c"],
            **LSTM_STEP,
            hints=[
                "Work out all 4H columns at once, and then cut them into four blocks.",
                "Three of the blocks are gates, between 0 and 1. The other is a value.",
                "next_h is made from the new cell, and the cell is handed on with no tanh.",
            ],
        ),
        Backward(
            "lstm_step_backward",
            points=4,
            forward=solution.lstm_step_forward,
            **LSTM_STEP,
            invariants=[input_balances_weights, state_balances_weights],
            hints=[
                "Find the whole gradient of next_c first. It has two parts.",
                "Then take the gradients of i, f, g and o back through their sigmoid or tanh.",
                "Side by side, those four are the gradient of a. The rest is as in the plain step.",
            ],
            hints_for=LSTM_HINTS,
        ),
    ],
    pictures=[gradient_through_time],
    mistakes=[
        Mistake(
            "tanh_slope",
            "The slope of a tanh is missing or wrong. Is the value that you kept its input or its "
            "output, and which does your formula need?",
            {"(1 - next_h**2)": "1"},
            {"next_h**2": "np.tanh(next_h) ** 2"},
            only_in("lstm_step_backward", {"(1 - squashed**2)": "1"}),
            only_in("lstm_step_backward", {"g**2": "np.tanh(g) ** 2"}),
            only_in("lstm_step_backward", {"(1 - g**2)": "g * (1 - g)"}),
            within="rnn_step_backward",
        ),
        Mistake(
            "missing_transpose",
            "A transpose is missing or extra, on the side of Wh. It is square, so no error tells "
            "you. Compare with what you do for Wx.",
            {"Wh.T": "Wh"},
            {"prev_h.T @ da": "da.T @ prev_h"},
            within="rnn_step_backward",
        ),
        Mistake(
            "wrong_state",
            "dWh uses the state that the step makes. Which state does Wh multiply?",
            {"prev_h.T @ da": "next_h.T @ da"},
            within="rnn_step_backward",
        ),
        Mistake(
            "bias_averaged",
            "db is averaged over the batch. Every row uses the same bias: what does the chain rule "
            "do where paths meet?",
            {"da.sum(": "da.mean("},
            within=STEPS_BACK,
        ),
        Mistake(
            "state_not_carried",
            "Every step starts from h0. Each should start from the state that the last one made.",
            {"t], state,": "t], h0,"},
            within="rnn_forward",
        ),
        Mistake(
            "not_through_time",
            "No gradient flows from one step to the one before it. A state feeds the loss, and "
            "what else?",
            {"dh[:, t] + carried": "dh[:, t]"},
            within="rnn_backward",
            share=0.25,
        ),
        Mistake(
            "last_loss_only",
            "Only the last state gets gradient from the loss. dh has a part for every step.",
            {"dh[:, t] + carried": "carried if t < dh.shape[1] - 1 else dh[:, t]"},
            within="rnn_backward",
            share=0.25,
        ),
        Mistake(
            "carried_piles_up",
            "The gradient that is carried back keeps those of all later steps. Each has already "
            "gone through its step, and must not be counted again.",
            {"t], carried,": "t], back,", "dWx += step_dWx": "dWx += step_dWx\ncarried += back"},
            within="rnn_backward",
        ),
        Mistake(
            "time_runs_forward",
            "The steps are visited from first to last. Which state's gradient can you know first?",
            {"reversed(range(dh.shape[1]))": "range(dh.shape[1])"},
            within="rnn_backward",
            share=0.25,
        ),
        Mistake(
            "steps_not_added",
            "The parameters get one step's gradient, or the steps' mean. Every step uses them: "
            "what does the chain rule do where paths meet?",
            {"+= step_dWx": "= step_dWx", "+= step_dWh": "= step_dWh", "+= step_db": "= step_db"},
            {f"+= step_{d}": f"+= step_{d} / len(caches)" for d in ("dWx", "dWh", "db")},
            within="rnn_backward",
            share=0.25,
        ),
        Mistake(
            "gate_order",
            "The four blocks are in another order than the docstring's.",
            only_in("lstm_step_forward", {"ag, ao =": "ao, ag ="}),
            only_in("lstm_step_backward", {"dag, dao]": "dao, dag]"}),
            only_in("lstm_step_forward", {"ag, ao =": "ao, ag ="})
            | only_in("lstm_step_backward", {"dag, dao]": "dao, dag]"}),
        ),
        Mistake(
            "candidate_is_a_gate",
            "g goes through a sigmoid. It is the value to be written, and may be negative.",
            {"np.tanh(ag)": "sigmoid(ag)"},
            {"np.tanh(ag)": "sigmoid(ag)"}
            | only_in("lstm_step_backward", {"(1 - g**2)": "g * (1 - g)"}),
            within="lstm_step_forward",
        ),
        Mistake(
            "cell_has_one_path",
            "next_c gets only one of its two gradients. It is handed to the next step, and it also "
            "goes into next_h.",
            {"dnext_c + ": ""},
            {" + dnext_h * o * (1 - squashed**2)": ""},
            within="lstm_step_backward",
            share=0.25,
        ),
        Mistake(
            "sigmoid_slope",
            "The slope of the gates' sigmoid is missing or wrong. Is the value that you kept its "
            "input or its output?",
            {f" * {gate} * (1 - {gate})": "" for gate in "ifo"},
            {f"{n} * (1 - {n})": f"sigmoid({n}) * (1 - sigmoid({n}))" for n in "ifo"},
            within="lstm_step_backward",
        ),
        Mistake(
            "forget_gate_skipped",
            "dprev_c is the whole gradient of next_c. What multiplies prev_c on its way there?",
            {"dc * f,": "dc,"},
            within="lstm_step_backward",
        ),
    ],
)
