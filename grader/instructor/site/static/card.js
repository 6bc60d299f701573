// One exercise in full: its verdict, and the help that the learner has asked for.

import { byId, element } from "./page.js";
import { typeset } from "./prose.js";
import { allChecks, feedback, heading, isFailing, paragraph, smallCase } from "./verdict.js";

const button = (id, text, onclick, className = "") =>
  element("button", { id, onclick, className }, text);

export class Card {
  #hints = null;
  #isOutOfHints = false;
  #showsWalkthrough = false;
  example = null; // a small case, which holds only until the next check

  /** `list` is the Exercises that this one belongs to. */
  constructor(list, name) {
    Object.assign(this, { list, name, bench: list.bench });
  }

  draw(exercise) {
    const isStarted = exercise.status !== "not_started";
    const isChecked = isStarted && "words" in exercise;
    let opening = paragraph("That was at your last check. Check again for the details.", "quiet");
    if (isChecked) opening = feedback(exercise);
    if (!isStarted) opening = paragraph(this.#howToStart(exercise));
    const hints = exercise.status !== "passed" && this.#hints?.map((line) => paragraph(line));
    return element(
      "section",
      { className: "card" },
      heading(exercise),
      opening,
      element("div", { className: "row" }, this.#buttons(exercise)),
      hints && element("div", { id: "hint-reply", className: "hints" }, hints),
      this.example && smallCase(this.example),
      this.#showsWalkthrough && walkthrough(exercise),
      isChecked && allChecks(exercise),
    );
  }

  #howToStart({ unit, stub }) {
    if (stub && !this.bench.editor.lineOf(unit)) {
      return `Your file has no \`${unit}\` yet. “Write it” adds its starting code.`;
    }
    return `In \`${unit}\`, put your code in place of \`raise NotImplementedError\`. Then choose Check.`;
  }

  #buttons(exercise) {
    const { list } = this;
    const { status, location, excerpt, has_hints: hasHints } = exercise;
    const buttons = [];
    if (status === "not_started") {
      buttons.push(button("write", "Write it", () => list.write(exercise)));
    }
    if (status === "passed" && list.next) {
      buttons.push(
        button("next", `Next: ${list.next.name}`, () => list.write(list.next), "primary"),
      );
    }
    if (status !== "passed" && hasHints) {
      const text = this.#hints && !this.#isOutOfHints ? "Another hint" : "Hint";
      buttons.push(button("hint", text, () => this.#hint()));
    }
    if (isFailing(exercise)) {
      buttons.push(button("step", "Step through", () => this.#stepThrough()));
    }
    if (exercise.walkthrough && (status === "passed" || this.#isOutOfHints || !hasHints)) {
      const text = `${this.#showsWalkthrough ? "Hide" : "Show"} the full working`;
      buttons.push(button("walkthrough", text, () => this.#toggleWalkthrough()));
    }
    if (isFailing(exercise) && location) buttons.push(this.bench.place(location, excerpt));
    return buttons;
  }

  /** `keep` takes the checker's reply, and returns what the status line says. */
  #ask(action, words, keep) {
    return this.bench.doing(words, async () => {
      const { text } = this.bench.editor;
      const reply = await this.bench.ask(action, { exercise: this.name });
      this.list.show(reply.result, text);
      const said = keep(reply);
      this.list.draw();
      byId(`${action}-reply`)?.scrollIntoView({ block: "nearest" });
      return [said];
    });
  }

  #hint() {
    return this.#ask("hint", "Finding a hint…", ({ lines, left }) => {
      this.#hints = lines;
      this.#isOutOfHints = !left;
      return left ? "Here is a hint." : "That is the last hint.";
    });
  }

  #stepThrough() {
    return this.#ask("step_through", "Finding a small case…", (example) => {
      this.example = example;
      return "Here are your values, line by line.";
    });
  }

  #toggleWalkthrough() {
    this.#showsWalkthrough = !this.#showsWalkthrough;
    this.list.draw();
    byId("walkthrough-text")?.scrollIntoView({ block: "start" });
  }
}

/** The course's own HTML, and never anything that a learner's code has made. */
function walkthrough(exercise) {
  const working = element("div", { id: "walkthrough-text", className: "prose" });
  working.innerHTML = exercise.walkthrough;
  return typeset(working);
}
