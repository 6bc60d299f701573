// Lays out what the checker says of one exercise. The words are all the checker's.

import { highlighted } from "./editor.js";
import { element } from "./page.js";

export const STATUS_WORDS = {
  passed: "Passed",
  failed: "Not yet right",
  not_started: "Not started",
  error: "Error",
  timeout: "Too slow",
  out_of_memory: "Out of memory",
  forbidden: "Not allowed",
};

export const isFailing = (exercise) => !["passed", "not_started"].includes(exercise.status);

/** The checker puts code between backticks. */
export function paragraph(text, className = "") {
  const parts = text
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? element("code", {}, part) : part));
  return text && element("p", { className }, parts);
}

/** Underlines, in the editor, each place in this file that went wrong. */
export function markPlaces(bench, exercises) {
  const here = exercises.filter((each) => isFailing(each) && each.location?.file === bench.file);
  bench.editor.mark(
    here.map(({ location, excerpt, words }) => ({ line: location.line, excerpt, message: words })),
  );
}

export function heading({ name, status, points }) {
  return element(
    "h2",
    {},
    element("code", {}, name),
    element("span", { className: `tag ${status}` }, STATUS_WORDS[status]),
    points && element("span", { className: "points" }, points),
  );
}

export function feedback(exercise) {
  const { excerpt, words, steps, notes, remarks, printed } = exercise;
  const [before, marked, after] = excerpt ?? [];
  const step = ([name, verdict]) =>
    element("li", {}, element("code", {}, name), element("span", { className: verdict }, verdict));
  return [
    excerpt && element("pre", { className: "excerpt" }, before, element("mark", {}, marked), after),
    words.split("\n").map((line) => paragraph(line, "words")),
    notes.map((note) => paragraph(note, "notice")),
    isFailing(exercise) &&
      steps.length > 0 &&
      element("ul", { className: "steps" }, steps.map(step)),
    remarks.map((remark) => paragraph(remark, "quiet")),
    printed && folded("What it printed", { open: true }, element("pre", {}, printed)),
  ];
}

/** A small case: its inputs, and the answer's values on it. */
export function smallCase({ remarks, inputs, trace }) {
  const shownInputs = inputs && element("pre", {}, highlighted(inputs));
  return element(
    "div",
    { id: "step_through-reply" },
    paragraph(remarks),
    shownInputs,
    element("pre", {}, trace),
  );
}

export function allChecks({ checks, account }) {
  const row = ({ status, words, points }) =>
    element(
      "tr",
      {},
      element("td", { className: status }, status),
      element("td", {}, words),
      element("td", {}, points),
    );
  const table = element("table", { className: "checks" }, checks.map(row));
  return checks.length > 0 && folded("All checks", {}, paragraph(account, "quiet"), table);
}

function folded(title, properties, ...contents) {
  return element("details", properties, element("summary", {}, title), contents);
}
