// The page's side of the Python checker, which lives in a Web Worker and so can always be ended.

import { site } from "./page.js";
import { notes, work } from "./store.js";

const GRACE_SECONDS = 2; // for the worker's own watchdog, which also finds the line
const MOST_RESTARTS = 4;
const CANNOT_LOAD =
  "The checker could not be loaded. Check your connection and reload the page: the course may " +
  "have been updated. It also needs an up-to-date browser.";

/** An error whose message is for the learner. */
export class Refusal extends Error {}

export class Checker {
  #worker = null;
  #queue = Promise.resolve();
  #settle = null; // ends the attempt that is under way
  #stopped = 0; // how often `stop` has been called

  /** Calls a method of grader.student.browser.actions, on the work as it is now. `name` is the assignment's. */
  ask(action, options = {}, { name = "", onNews, uploads = [], files = {} } = {}) {
    const request = {
      action,
      name,
      options,
      uploads,
      files: { ...work.all(), ...notes.all(), ...files },
    };
    const stopped = this.#stopped;
    const reply = this.#queue.then(() => {
      if (stopped !== this.#stopped) throw new Refusal("Stopped.");
      return this.#answer(request, onNews);
    });
    this.#queue = reply.catch(() => {});
    return reply;
  }

  stop() {
    this.#stopped += 1;
    this.#settle?.({ refusal: "Stopped.", isSpent: true });
  }

  // When an answer takes Python down with it, a new Python is told which call did that, and how.
  // So it is still the checker that gives the verdict, and the other exercises are still checked.
  async #answer(request, onNews) {
    const endings = {};
    for (let restarts = 0; restarts <= MOST_RESTARTS; restarts++) {
      const outcome = await this.#attempt({ ...request, endings }, onNews);
      if (outcome.isSpent) {
        this.#worker.terminate();
        this.#worker = null;
      }
      for (const [path, text] of Object.entries(outcome.notes ?? {})) notes.set(path, text);
      if (outcome.refusal) throw new Refusal(outcome.refusal);
      if (!outcome.ending) return outcome.value;
      endings[outcome.call] = outcome.ending;
    }
    throw new Refusal("Your code keeps hanging or crashing Python. Look for a huge calculation.");
  }

  #attempt(request, onNews) {
    this.#worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    return new Promise((resolve) => {
      let timer;
      const settle = (this.#settle = (outcome) => {
        clearTimeout(timer);
        this.#settle = this.#worker.onmessage = this.#worker.onerror = null;
        resolve(outcome);
      });
      this.#worker.onerror = () => settle({ refusal: CANNOT_LOAD, isSpent: true });
      this.#worker.onmessage = ({ data }) => {
        clearTimeout(timer);
        if (data.calling) {
          const outcome = { call: data.calling, ending: "timeout", isSpent: true };
          timer = setTimeout(() => settle(outcome), 1000 * (data.seconds + GRACE_SECONDS));
        } else if (data.news) {
          onNews?.(data.news);
        } else if (data.cannotLoad) {
          settle({ refusal: CANNOT_LOAD, isSpent: true });
        } else if (data.outcome) {
          settle(data.outcome);
        }
      };
      this.#worker.postMessage({ ...request, vendor: new URL(site.vendor, location.href).href });
    });
  }
}
