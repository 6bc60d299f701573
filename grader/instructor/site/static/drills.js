// A page of drills: those for practice, or the one that the course marks.

import { Bench, showTab } from "./bench.js";
import { highlighted } from "./editor.js";
import { Exercises } from "./exercises.js";
import { byId, element, fill, mayReplace, site } from "./page.js";
import { places, progress, work } from "./store.js";

const { name, file } = site.assignment;
const form = byId("choice");
const isPractice = Boolean(form.elements.seed);
const passedDrills = () => progress.get("passed-drills") ?? [];

const bench = new Bench(site.assignment, {
  check: () => exercises.check(),
  startingCode: () => bench.ask("drill_as_set"),
  edited: showForward,
});
const exercises = new Exercises(bench, site.assignment, isPractice ? { checked, onward } : {});

function checked(result) {
  if (result.exercises[0]?.status === "passed")
    progress.set("passed-drills", [...new Set([...passedDrills(), result.problem])]);
  showCounts();
}

/** Beside the editor, so that it stays in sight while the backward pass grows. */
function showForward() {
  const [forward = ""] = /^def drill_forward.*(\n[ \t].*)*/m.exec(bench.editor.text) ?? [];
  fill(byId("forward"), highlighted(forward));
}

function showCounts() {
  for (const count of form.querySelectorAll("[data-level]")) {
    const { length } = passedDrills().filter((problem) =>
      problem.startsWith(`level ${count.dataset.level},`),
    );
    count.textContent = length ? `${length} passed` : "";
  }
}

function onward() {
  return element(
    "button",
    { id: "next-drill", className: "primary", onclick: () => form.requestSubmit() },
    "Next drill",
  );
}

function setDrill() {
  return bench.doing("Making a drill…", async () => {
    const [level, seed] = [Number(form.elements.level.value), form.elements.seed?.value.trim()];
    const drill = await bench.ask("new_drill", { level, seed });
    const isDoneWith = isPractice && exercises.passesNow;
    if (
      drill.replaces_work &&
      !isDoneWith &&
      !(await mayReplace("Replace your work on this drill with a new drill?"))
    ) {
      return ["Your drill is as it was."];
    }
    bench.editor.text = drill.text;
    exercises.forget();
    places.set(`level-${name}`, level);
    if (seed) form.elements.seed.value = "";
    return [drill.about];
  });
}

form.onsubmit = async (event) => {
  event.preventDefault();
  await setDrill();
  byId("forward").parentElement.scrollIntoView({ block: "nearest" });
  showTab("checks");
  bench.editor.focus();
};

if (isPractice) form.elements.level.value = places.get(`level-${name}`) ?? 1;
showCounts();
showForward();
if (work.get(file)) bench.prepare();
else setDrill();
