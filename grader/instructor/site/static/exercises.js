// An assignment's exercises, under the editor: a button for each, and the chosen one in full.

import { showTab } from "./bench.js";
import { Card } from "./card.js";
import { highlighted } from "./editor.js";
import { byId, element, fill, root, site } from "./page.js";
import { progress, recordProgress } from "./store.js";
import { STATUS_WORDS, isFailing, markPlaces, paragraph } from "./verdict.js";

export class Exercises {
  #result = null; // of the last check on this page
  #checkedText = null;
  #cards = {}; // by exercise

  /** `checked` is told of each result. `onward` makes the way on, once everything passes. */
  constructor(bench, { name, exercises }, { checked, onward = () => nextLesson(name) } = {}) {
    Object.assign(this, { bench, name, exercises, checked, onward });
    this.choose(this.#all.find(isFailing) ?? this.next ?? exercises[0]);
  }

  /** Before the first check on this page, only the statuses of the last one are known. */
  get #all() {
    const last = progress.get(this.name) ?? {};
    return this.exercises.map((each) => ({
      ...each,
      status: last[each.name] ?? "not_started",
      ...this.#result?.exercises.find(({ name }) => name === each.name),
    }));
  }

  get next() {
    return this.#all.find(({ status }) => status !== "passed");
  }

  get passesNow() {
    return !this.next && this.#checkedText === this.bench.editor.text;
  }

  /** For when the file holds another problem. */
  forget() {
    this.#result = null;
    this.#cards = {};
    progress.set(this.name, null);
    this.choose(this.exercises[0]);
  }

  choose(exercise) {
    this.chosen = exercise.name;
    this.bench.editor.open(exercise.unit);
    this.draw();
  }

  write(exercise) {
    showTab("checks");
    const { editor } = this.bench;
    // A new release may have added it, or the learner deleted it.
    if (exercise.stub && !editor.lineOf(exercise.function)) editor.add(exercise.stub);
    else if (exercise.method_stub && !editor.lineOf(exercise.unit)) {
      editor.add(exercise.method_stub, exercise.function);
    }
    this.choose(exercise);
    this.bench.editor.focus();
  }

  /** `text` is the code that was checked, which the learner may have edited since. */
  show(result, text) {
    this.#result = result;
    this.#checkedText = text;
    recordProgress(this.name, result);
    this.checked?.(result);
    if (text === this.bench.editor.text) markPlaces(this.bench, result.exercises);
    for (const card of Object.values(this.#cards)) card.example = null;
    this.draw();
  }

  check() {
    return this.bench.doing("Checking…", async () => {
      showTab("checks");
      const { text, current } = this.bench.editor;
      const before = this.#all;
      this.show(await this.bench.ask("check"), text);
      const shown = mostPressing(this.#all, before, current);
      this.chosen = shown?.name ?? this.chosen;
      this.draw();
      byId("checks").scrollTop = 0;
      if (shown && isFailing(shown) && shown.location?.file === this.bench.file) {
        this.bench.editor.reveal(shown.location.line);
      }
      return standing(this.#all, shown);
    });
  }

  draw() {
    const focused = byId("checks").contains(document.activeElement) && document.activeElement.id;
    const all = this.#all;
    const card = (this.#cards[this.chosen] ??= new Card(this, this.chosen));
    const correction = ([notice, code]) => [
      paragraph(notice, "notice"),
      element("pre", {}, highlighted(code)),
    ];
    fill(
      byId("checks"),
      all.length > 1 &&
        element(
          "div",
          { className: "chips", role: "group", ariaLabel: "Exercises" },
          all.map((each) => this.#chip(each)),
        ),
      this.#result?.notes.map((note) => paragraph(note, "notice")),
      !this.next && this.#finished(),
      card.draw(all.find(({ name }) => name === this.chosen)),
      this.#result?.corrections.map(correction),
    );
    if (focused) (byId(focused) ?? byId("checks")).focus({ preventScroll: true });
  }

  #chip(exercise) {
    const { name, status } = exercise;
    const properties = {
      id: `chip-${name}`,
      ariaLabel: `${name}: ${STATUS_WORDS[status]}`,
      ariaPressed: name === this.chosen,
    };
    const onclick = () => this.choose(exercise);
    return element(
      "button",
      { ...properties, onclick },
      element("i", { className: `pip ${status}` }),
      name,
    );
  }

  #finished() {
    const praise =
      this.exercises.length > 1 ? "Well done. Every exercise here passes." : "Well done.";
    return element("div", { className: "finished" }, element("b", {}, praise), this.onward());
  }
}

/** After a check: what the learner is working on comes first, and then what has just changed. */
function mostPressing(all, before, unitAtCursor) {
  const units = [unitAtCursor, unitAtCursor?.split(".")[0]];
  const atCursor = all.filter(
    ({ unit, status }) => units.includes(unit) && status !== "not_started",
  );
  const changed = all.filter(({ status }, index) => status !== before[index].status);
  return (
    atCursor.find(isFailing) ??
    changed.find(isFailing) ??
    atCursor.find((each) => changed.includes(each)) ??
    all.find(isFailing) ??
    atCursor[0] ??
    changed[0]
  );
}

/** The status line after a check, and its tone. */
function standing(all, shown) {
  const passed = all.filter(({ status }) => status === "passed").length;
  const count = all.length > 1 ? `${passed} of ${all.length} exercises pass.` : "";
  if (passed === all.length) return [count || "It passes.", "passed"];
  if (shown) return [`${STATUS_WORDS[shown.status]}: ${shown.name}. ${count}`];
  return [count || "Not started."];
}

function nextLesson(name) {
  const after = site.course[site.course.findIndex((each) => each.name === name) + 1];
  const href = new URL(after?.page ?? "index.html", root);
  return element(
    "a",
    { className: "button primary", href },
    after ? `Next: ${after.title}` : "See your progress",
  );
}
