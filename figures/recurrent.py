from matplotlib.figure import Figure

from figures.drawing import GOLD, GREEN, Graph


def graph() -> Figure:
    g = Graph(8.4, 3.9)
    g.node("h0", 0.55, 2.3, "$h_0$", shape="(N, H)", role="input")
    g.node("loss", 4.8, 3.55, "loss", role="output")
    g.node("parameters", 5.5, 0.3, "$W_x$, $W_h$, $b$", role="parameter")
    for t in (1, 2, 3):
        left = 2.45 * t - 0.5
        g.node(f"x{t}", left - 0.55, 1.25, f"$x_{t}$", shape="(N, D)", role="input")
        g.node(f"a{t}", left, 2.3, f"$a_{t}$", shape="(N, H)")
        g.node(f"h{t}", left + 1.1, 2.3, f"$h_{t}$", shape="(N, H)")
        g.edge(f"x{t}", f"a{t}")
        g.edge(f"h{t - 1}", f"a{t}", colour=GREEN)
        g.edge(f"a{t}", f"h{t}", colour=GREEN)
        g.edge(f"h{t}", "loss")
    for t, bend in [(1, -0.32), (2, 0), (3, 0.6)]:
        g.edge("parameters", f"a{t}", bend=bend, colour=GOLD)
    g.note(1.6, 2.95, "through time", GREEN)
    return g.figure


def lstm() -> Figure:
    g = Graph(8.8, 3.9)
    g.node("prev_c", 0.55, 3.4, r"$c_{\mathrm{prev}}$", shape="(N, H)", role="input")
    g.node("prev_h", 0.55, 0.95, r"$h_{\mathrm{prev}}$", shape="(N, H)", role="input")
    g.node("x", 1.4, 0.35, "$x$", shape="(N, D)", role="input")
    g.node("a", 3.9, 0.5, r"$a = x W_x + h_{\mathrm{prev}} W_h + b$", shape="(N, 4H)")
    g.node("f", 2.1, 1.7, r"$f = \sigma(a_f)$")
    g.node("i", 3.3, 1.7, r"$i = \sigma(a_i)$")
    g.node("g", 4.55, 1.7, r"$g = \tanh a_g$")
    g.node("o", 5.85, 1.7, r"$o = \sigma(a_o)$")
    g.node("kept", 2.1, 3.4, r"$f \odot c_{\mathrm{prev}}$")
    g.node("written", 3.9, 2.55, r"$i \odot g$")
    g.node("c", 4.9, 3.4, "$c$, their sum", shape="(N, H)")
    g.node("squashed", 6.5, 2.6, r"$\tanh c$")
    g.node("h", 7.9, 1.7, r"$h = o \odot \tanh c$", shape="(N, H)", role="output")
    g.node("next", 7.9, 3.4, "$c$, handed on", shape="(N, H)", role="output")
    g.chain("prev_h", "a", "f", "kept")
    g.chain("x", "a", "i", "written", "c", "squashed", "h")
    g.chain("a", "g", "written")
    g.chain("a", "o", "h")
    for start, end in [("prev_c", "kept"), ("kept", "c"), ("c", "next")]:
        g.edge(start, end, colour=GREEN)
    return g.figure


FIGURES = [graph, lstm]
