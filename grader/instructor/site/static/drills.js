// A page of drills: those for practice, or the one that the course marks.

import { Bench, showTab } from "./bench.js";
import { Exercises } from "./exercises.js";
import { byId, element, mayReplace, site } from "./page.js";
import { places, progress, work } from "./store.js";

const { name, file } = site.assignment;
const form = byId("choice");
const isPractice = Boolean(form.elements.seed);
const passedDrills = () => progress.get("passed-drills") ?? [];

const bench = new Bench(site.assignment, {
  check: () => exercises.check(),
  startingCode: () => bench.ask("drill_as_set"),
});
const exercises = new Exercises(bench, site.assignment, isPractice ? { checked, onward } : {});

function checked(result) {
  if (result.exercises[0]?.status === "passed") progress.set("passed-drills", [...new Set([...passedDrills(), result.problem])]);
  showCounts();
}

function showCounts() {
  for (const count of form.querySelectorAll("[data-level]")) {
    const { length } = passedDrills().filter((problem) => problem.startsWith(`level ${count.dataset.level},`));
    count.textContent = length ? `${length} passed` : "";
  }
}

function onward() {
  return element("button", { id: "next-drill", className: "primary", onclick: () => form.requestSubmit() }, "Next drill");
}

function setDrill() {
  return bench.doing("Making a drill…", async () => {
    const [level, seed] = [Number(form.elements.level.value), form.elements.seed?.value.trim()];
    const drill = await bench.ask("new_drill", { level, seed });
    const isDoneWith = isPractice && exercises.passesNow;
    if (drill.replaces_work && !isDoneWith && !(await mayReplace("Replace your work on this drill with a new drill?"))) {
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
  showTab("checks");
  bench.editor.focus();
};

if (isPractice) form.elements.level.value = places.get(`level-${name}`) ?? 1;
showCounts();
if (work.get(file)) bench.prepare();
else setDrill();
