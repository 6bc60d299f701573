// An assignment's page: the lesson, beside its file and its exercises.

import { Bench } from "./bench.js";
import { Exercises } from "./exercises.js";
import { byId, element, site } from "./page.js";
import { PYTHON_BLOCKS, typeset } from "./prose.js";
import { notes, places } from "./store.js";
import { offerTraining } from "./training.js";

const { assignment } = site;
const { name, stub } = assignment;

function edited() {
  // With the stub that the work began from, the checker can tell if a release has corrected it.
  if (!notes.get(`.grader/stub-${name}`)) notes.set(`.grader/stub-${name}`, stub);
  places.set("lesson", name);
}

const bench = new Bench(assignment, {
  check: () => exercises.check(),
  startingCode: () => stub,
  edited,
});
bench.prepare();
const exercises = new Exercises(bench, assignment);
if (assignment.steps) offerTraining(bench, exercises, assignment);

const lesson = typeset(byId("lesson"));
for (const code of lesson.querySelectorAll(PYTHON_BLOCKS)) {
  const onclick = () => bench.run(code.textContent);
  code.parentElement.after(
    element("p", {}, element("button", { onclick }, "Run this below my code")),
  );
}
for (const code of lesson.querySelectorAll(":is(h2, h3) > code")) {
  const exercise = assignment.exercises.find((each) => each.unit === code.textContent);
  const properties = {
    className: "write",
    ariaLabel: `Write ${code.textContent}`,
    onclick: () => exercises.write(exercise),
  };
  if (exercise) code.after(element("button", properties, "Write it"));
}

// The lesson scrolls in a pane of its own, whose place a browser does not keep over a reload.
if (!location.hash) lesson.scrollTop = places.get(`scroll-${name}`) ?? 0;
addEventListener("pagehide", () => places.set(`scroll-${name}`, lesson.scrollTop));
