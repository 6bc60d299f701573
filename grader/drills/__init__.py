"""Drills: forward passes made from a level and a seed, whose backward pass is the exercise.

file.drill_file(make_drill(level, seed))    the text of drill.py
outline.outline()                           the suite to hand to `grading.grade.grade`
suites.suite_for(drill)                     one drill's own cases, which `grade` builds itself
feedback.missed_rules(drill, graded)        the rules of the first wrong step
choosing.next_drill(level, history)         one that favours the rules that were missed
"""

NAME = "drill"  # of the assignment, and of its file
FORWARD, BACKWARD = "drill_forward", "drill_backward"
KIND_MODULE = "grader.kinds.drill"
LEVELS = {
    1: "chains of scalars",
    2: "broadcasting, sums and means",
    3: "matrix products",
    4: "normalisation",
    5: "queries, keys and values",
}
