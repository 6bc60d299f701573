// An assignment's exercises, under the editor: a button for each, and the chosen one in full.

import { showTab } from "./bench.js";
import { highlighted } from "./editor.js";
import { byId, element, fill, root, site } from "./page.js";
import { typeset } from "./prose.js";
import { progress, recordProgress } from "./store.js";
import { STATUS_WORDS, allChecks, feedback, heading, isFailing, markPlaces, paragraph, smallCase } from "./verdict.js";

const button = (id, text, onclick, className = "") => element("button", { id, onclick, className }, text);

export class Exercises {
  #result = null; // of the last check on this page
  #checkedText = null;
  #help = {}; // by exercise: its hints, its small case, and whether its walkthrough is showing

  /** `checked` is told of each result. `onward` makes the way on, once everything passes. */
  constructor(bench, { name, exercises }, { checked, onward = () => nextLesson(name) } = {}) {
    Object.assign(this, { bench, name, exercises, checked, onward });
    this.choose(this.#all.find(isFailing) ?? this.#next ?? exercises[0]);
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

  get #next() {
    return this.#all.find(({ status }) => status !== "passed");
  }

  get passesNow() {
    return !this.#next && this.#checkedText === this.bench.editor.text;
  }

  /** For when the file holds another problem. */
  forget() {
    this.#result = null;
    this.#help = {};
    progress.set(this.name, null);
    this.choose(this.exercises[0]);
  }

  choose(exercise) {
    this.chosen = exercise.name;
    this.bench.editor.open(exercise.unit);
    this.#draw();
  }

  write(exercise) {
    showTab("checks");
    if (exercise.stub && !this.bench.editor.lineOf(exercise.function)) this.bench.editor.text += `\n\n${exercise.stub}\n`;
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
    for (const help of Object.values(this.#help)) help.example = null;
    this.#draw();
  }

  check() {
    return this.bench.doing("Checking…", async () => {
      showTab("checks");
      const { text, current } = this.bench.editor;
      const before = this.#all;
      this.show(await this.bench.ask("check"), text);
      const all = this.#all;
      // What the learner is working on comes first, and then what has just changed.
      const atCursor = all.filter((each) => [current, current?.split(".")[0]].includes(each.unit) && each.status !== "not_started");
      const changed = all.filter((each, index) => each.status !== before[index].status);
      const mended = atCursor.find((each) => changed.includes(each));
      const shown = atCursor.find(isFailing) ?? changed.find(isFailing) ?? mended ?? all.find(isFailing) ?? atCursor[0] ?? changed[0];
      this.chosen = shown?.name ?? this.chosen;
      this.#draw();
      byId("checks").scrollTop = 0;
      if (shown && isFailing(shown) && shown.location?.file === this.bench.file) this.bench.editor.reveal(shown.location.line);
      const passed = all.filter(({ status }) => status === "passed").length;
      const standing = all.length > 1 ? `${passed} of ${all.length} exercises pass.` : "";
      if (!this.#next) return [standing || "It passes.", "passed"];
      return [shown ? `${STATUS_WORDS[shown.status]}: ${shown.name}. ${standing}` : standing || "Not started."];
    });
  }

  /** Asks for `action` on the chosen exercise. `keep` puts the reply among that exercise's help. */
  #getHelp(action, words, keep) {
    const [exercise, text] = [this.chosen, this.bench.editor.text];
    return this.bench.doing(words, async () => {
      const reply = await this.bench.ask(action, { exercise });
      this.show(reply.result, text);
      const said = keep(reply, (this.#help[exercise] ??= {}));
      this.#draw();
      byId(`${action}-reply`)?.scrollIntoView({ block: "nearest" });
      return [said];
    });
  }

  #hint() {
    return this.#getHelp("hint", "Finding a hint…", ({ lines, left }, help) => {
      Object.assign(help, { hints: lines, isOutOfHints: !left });
      return left ? "Here is a hint." : "That is the last hint.";
    });
  }

  #stepThrough() {
    return this.#getHelp("step_through", "Finding a small case…", (example, help) => {
      help.example = example;
      return "Here are your values, line by line.";
    });
  }

  #draw() {
    const focused = byId("checks").contains(document.activeElement) && document.activeElement.id;
    const all = this.#all;
    const correction = ([notice, code]) => [paragraph(notice, "notice"), element("pre", {}, highlighted(code))];
    fill(
      byId("checks"),
      all.length > 1 && element("div", { className: "chips", role: "group", ariaLabel: "Exercises" }, all.map((each) => this.#chip(each))),
      this.#result?.notes.map((note) => paragraph(note, "notice")),
      !this.#next && this.#finished(),
      this.#card(all.find(({ name }) => name === this.chosen)),
      this.#result?.corrections.map(correction),
    );
    if (focused) (byId(focused) ?? byId("checks")).focus({ preventScroll: true });
  }

  #chip(exercise) {
    const { name, status } = exercise;
    const properties = { id: `chip-${name}`, ariaLabel: `${name}: ${STATUS_WORDS[status]}`, ariaPressed: name === this.chosen };
    const onclick = () => this.choose(exercise);
    return element("button", { ...properties, onclick }, element("i", { className: `pip ${status}` }), name);
  }

  #finished() {
    const praise = this.exercises.length > 1 ? "Well done. Every exercise here passes." : "Well done.";
    return element("div", { className: "finished" }, element("b", {}, praise), this.onward());
  }

  #card(exercise) {
    const help = (this.#help[exercise.name] ??= {});
    const isChecked = "words" in exercise;
    let opening = paragraph("That was at your last check. Check again for the details.", "quiet");
    if (exercise.status === "not_started") opening = paragraph(this.#howToStart(exercise));
    else if (isChecked) opening = feedback(this.bench, exercise);
    return element(
      "section",
      { className: "card" },
      heading(exercise),
      opening,
      element("div", { className: "row" }, this.#actions(exercise, help)),
      help.hints && exercise.status !== "passed" && element("div", { id: "hint-reply", className: "hints" }, help.hints.map((line) => paragraph(line))),
      help.example && smallCase(help.example),
      help.isWalking && walkthrough(exercise),
      isChecked && exercise.status !== "not_started" && allChecks(exercise),
    );
  }

  #howToStart(exercise) {
    if (!exercise.stub || this.bench.editor.lineOf(exercise.function)) {
      return `In \`${exercise.unit}\`, put your own code in place of \`raise NotImplementedError\`. Then choose Check.`;
    }
    return `Your file has no \`${exercise.function}\` yet. “Write it” adds its starting code.`;
  }

  #actions(exercise, help) {
    const hasPassed = exercise.status === "passed";
    const next = hasPassed && this.#next;
    const toggleWalkthrough = () => {
      help.isWalking = !help.isWalking;
      this.#draw();
      byId("walkthrough-text")?.scrollIntoView({ block: "start" });
    };
    return [
      next && button("next", `Next: ${next.name}`, () => this.write(next), "primary"),
      exercise.status === "not_started" && button("write", "Write it", () => this.write(exercise)),
      !hasPassed && exercise.has_hints && button("hint", help.hints && !help.isOutOfHints ? "Another hint" : "Hint", () => this.#hint()),
      isFailing(exercise) && button("step", "Step through", () => this.#stepThrough()),
      exercise.walkthrough && (hasPassed || help.isOutOfHints || !exercise.has_hints) &&
        button("walkthrough", help.isWalking ? "Hide the full working" : "Show the full working", toggleWalkthrough),
    ];
  }
}

function nextLesson(name) {
  const after = site.course[site.course.findIndex((each) => each.name === name) + 1];
  const href = new URL(after?.page ?? "index.html", root);
  return element("a", { className: "button primary", href }, after ? `Next: ${after.title}` : "See your progress");
}

/** The course's own HTML, and never anything that a learner's code has made. */
function walkthrough(exercise) {
  const working = element("div", { id: "walkthrough-text", className: "prose" });
  working.innerHTML = exercise.walkthrough;
  return typeset(working);
}
