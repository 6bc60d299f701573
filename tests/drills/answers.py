"""Answers to two drills, both with the seed "a"."""

import textwrap

from helpers import edited

from grader.drills.file import drill_file
from grader.drills.levels import make_drill

BLANK = "    # YOUR CODE HERE\n    raise NotImplementedError\n"


def answer(level, body, before="", seed="a"):
    text = edited(drill_file(make_drill(level, seed)), BLANK, textwrap.indent(body.strip(), "    "))
    return edited(text, "def drill_backward", f"{before}def drill_backward") + "\n"


SCALARS = """
du = -0.5 / (1 + np.exp(0.5 * u))
dt = du / (1 + r**2)
ds = -dt
dr = 0.5 * s * ds
dr += -2 * r * t * du / (1 + r**2) ** 2
dz = dr * (q + 1)
dq = dr * z
dp = dt + dq * (1 - q**2)
return dict(u=du, t=dt, s=ds, r=dr, z=dz, q=dq, p=dp, y=-dp, x=1.5 * dp)
"""
ARRAYS = """
d = {}
d["out"] = -np.sin(out + 1) / out.size
d["mixed"] = 1.5 * d["out"]
d["b"] = -d["mixed"].sum(axis=0)
d["gated"] = 0.75 * d["mixed"]
d["gate"] = (d["gated"] * act).sum(axis=0)
d["pooled"] = d["gate"] * pooled / gate
d["act"] = d["gated"] * gate
d["act"] += d["pooled"] / len(act)
d["pre"] = -0.5 * act * d["act"]
d["w"] = (d["pre"] * x - d["out"]).sum(axis=1, keepdims=True)
d["x"] = d["pre"] * w
return d
"""
LEVEL_1, LEVEL_2 = answer(1, SCALARS), answer(2, ARRAYS)
