// All that the browser keeps for a learner. The keys name the site's path and no release, so work
// outlasts a release, and two courses on one host stay apart. Keep their meaning as it is.

import { root } from "./page.js";

const unsaved = new Map(); // what the browser refused to keep, which lasts as long as the page

function stored() {
  try {
    return localStorage;
  } catch {
    return {};
  }
}

class Drawer {
  constructor(name) {
    this.prefix = `backprop-grader:${root.pathname}:${name}:`;
  }

  get(name) {
    const key = this.prefix + name;
    return JSON.parse(unsaved.get(key) ?? stored()[key] ?? "null");
  }

  /** Returns whether it was saved. */
  set(name, value) {
    const key = this.prefix + name;
    try {
      localStorage.setItem(key, JSON.stringify(value));
      unsaved.delete(key);
      return true;
    } catch {
      unsaved.set(key, JSON.stringify(value));
      return false;
    }
  }

  all() {
    const keys = [...Object.keys(stored()), ...unsaved.keys()];
    const names = keys
      .filter((key) => key.startsWith(this.prefix))
      .map((key) => key.slice(this.prefix.length));
    return Object.fromEntries(
      names.map((name) => [name, this.get(name)]).filter(([, value]) => value !== null),
    );
  }

  /** Calls back when another tab changes this entry. */
  watch(name, changed) {
    addEventListener("storage", ({ key }) => key === this.prefix + name && changed(this.get(name)));
  }
}

export const work = new Drawer("work"); // text, by file name
export const notes = new Drawer("notes"); // the checker's own files, by path
export const progress = new Drawer("progress"); // by assignment, each exercise's last status
export const places = new Drawer("places"); // where the learner was

addEventListener("beforeunload", (event) => {
  if ([...unsaved.keys()].some((key) => key.startsWith(work.prefix))) event.preventDefault();
});

export function recordProgress(name, result) {
  progress.set(name, Object.fromEntries(result.exercises.map((each) => [each.name, each.status])));
}
