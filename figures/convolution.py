import numpy as np
from matplotlib.figure import Figure

from figures.drawing import BLUE, GOLD, GREEN, RED, Graph, solution_of


def graph() -> Figure:
    g = Graph(8.6, 4.3)
    g.node("x", 0.7, 3.05, "$x$", shape="(N, C, H, W)", role="input")
    g.node("conv", 2.75, 3.05, "pad and convolve", shape="(N, F, rows, columns)")
    g.node("pool", 5.2, 3.05, "max-pool", shape="(N, F, fewer, fewer)")
    g.node("drop", 7.5, 3.05, "dropout", shape="the same shape", role="output")
    g.node("w", 2.2, 3.95, "$w$", shape="(F, C, KH, KW)", role="parameter")
    g.node("b", 3.4, 3.95, "$b$", shape="(F,)", role="parameter")
    g.node("mask", 7.5, 3.95, "a random mask", role="input")
    g.chain("x", "conv", "pool", "drop")
    for start, end in [("w", "conv"), ("b", "conv"), ("mask", "drop")]:
        g.edge(start, end)

    for pixel in range(5):
        g.node(f"x{pixel}", 1.9 + 1.2 * pixel, 1.95, f"$x_{pixel}$", role="input")
    for window, colour in enumerate([GREEN, GOLD]):
        g.node(f"out{window}", 3.1 + 2.4 * window, 0.35, f"out$_{window}$", role="output")
        for weight in range(3):
            g.edge(f"x{2 * window + weight}", f"out{window}", f"$w_{weight}$", colour=colour)
    g.note(1.3, 1.0, "the first\nwindow", GREEN)
    g.note(7.3, 1.0, "the second\nwindow", GOLD)
    return g.figure


def worked() -> Figure:
    x = np.array([[[[1.0, 2, 0], [-1, 3, 1], [2, 0, -2]]]])
    w = np.array([[[[1.0, 0, -1], [2, 1, 0], [0, -1, 3]]]])
    dout, solution = np.array([[[[1.0, 2], [-1, 3]]]]), solution_of("convolution")
    out, cache = solution.conv_forward(x, w, np.ones(1), 2, 1)
    dx, dw, _ = solution.conv_backward(dout, cache)

    g = Graph(7.4, 4.4)
    g.table("x", 1.4, 2.95, "$x$, padded", np.pad(x[0, 0], 1), BLUE, np.s_[:3, :3])
    g.table("w", 4.1, 2.95, "$w$", w[0, 0], BLUE, np.s_[:])
    g.table("out", 6.4, 2.95, "out", out[0, 0], BLUE, (0, 0))
    g.table("dx", 1.4, 0.75, "dx", dx[0, 0], RED, (1, 1))
    g.table("dw", 4.1, 0.75, "dw", dw[0, 0], RED, (1, 1))
    g.table("dout", 6.4, 0.75, "dout", dout[0, 0], RED, np.s_[:])
    g.note(2.96, 2.95, "times")
    g.note(5.35, 2.95, "summed,\nplus $b$, is")
    return g.figure


FIGURES = [graph, worked]
