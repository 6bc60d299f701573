// What a lesson and a drill share: one file in the editor, saved as it is typed, and the checker.

import { Checker, Refusal } from "./checker.js";
import { Editor } from "./editor.js";
import { byId, element, fill, mayReplace, say } from "./page.js";
import { work } from "./store.js";
import { chooseFiles, download, upload } from "./transfer.js";

const NOT_SAVED = "Not saved: this browser's storage is blocked or full. Download your work.";

function press(attribute, value) {
  for (const button of document.querySelectorAll(`button[data-${attribute}]`)) {
    button.ariaPressed = button.dataset[attribute] === value;
  }
}

/** On a narrow screen, "lesson" or "code". A wide one shows both. */
export function showView(view) {
  document.querySelector("main").dataset.showing = view;
  press("view", view);
}

export function showTab(tab) {
  for (const sheet of document.querySelectorAll(".sheet")) sheet.hidden = sheet.id !== tab;
  press("tab", tab);
  showView("code");
}

export class Bench {
  checker = new Checker();
  #isBusy = false;

  /** `check` and `startingCode` are the page's own. `edited` is called after each change. */
  constructor({ name, file, stub }, { check, startingCode, edited }) {
    Object.assign(this, { name, file, startingCode });
    this.editor = new Editor(byId("editor"), work.get(file) ?? stub, (text) => {
      this.#save(text);
      edited?.();
    });
    work.watch(file, (text) => (this.editor.text = text ?? this.editor.text));
    addEventListener("pageshow", () => (this.editor.text = work.get(file) ?? this.editor.text));
    byId("file").textContent = file;
    this.#connect(check);
  }

  #save(text) {
    if (text === work.get(this.file)) return; // it came from another tab, which may have gone on
    const isSaved = work.set(this.file, text);
    Object.assign(
      byId("saved"),
      isSaved
        ? { textContent: "saved", className: "quiet" }
        : { textContent: NOT_SAVED, className: "failed" },
    );
  }

  #connect(check) {
    for (const button of document.querySelectorAll("button[data-view]"))
      button.onclick = () => showView(button.dataset.view);
    for (const button of document.querySelectorAll("button[data-tab]"))
      button.onclick = () => showTab(button.dataset.tab);
    byId("check").onclick = check;
    byId("run").onclick = () => this.run();
    byId("stop").onclick = () => this.checker.stop();
    byId("download").onclick = () => download(this.file, this.editor.text);
    byId("grow").onclick = () =>
      (byId("grow").ariaPressed = byId("bench").classList.toggle("grown"));
    byId("skip").onclick = () => {
      showView("code");
      this.editor.focus();
    };
    byId("upload").onclick = () => chooseFiles((files) => this.#upload(files, check));
    byId("reset").onclick = () => this.#reset();
    addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey) || !["Enter", "s"].includes(event.key)) return;
      event.preventDefault(); // Ctrl+S is a habit, and the work is saved already
      if (event.key === "Enter") byId(event.shiftKey ? "run" : "check").click();
    });
  }

  async #upload(files, check) {
    const before = this.editor.text;
    await this.doing("Reading your files…", async () => {
      const showWork = () => (this.editor.text = work.get(this.file) ?? this.editor.text);
      return [await upload(this.checker, files, showWork)];
    });
    if (this.editor.text !== before) await check();
  }

  async #reset() {
    if (!(await mayReplace(`Replace your code in ${this.file} with the starting code?`))) return;
    await this.doing("Starting again…", async () => {
      this.editor.text = await this.startingCode();
      return ["To bring your code back, press Ctrl+Z in the editor."];
    });
  }

  /** Starts Python while the learner reads. */
  async prepare() {
    say("Starting Python…", "busy");
    try {
      await this.ask("prepare");
      if (!this.#isBusy) say("Ready");
    } catch (error) {
      if (!this.#isBusy) say(error.message, "failed");
    }
  }

  /** Does one thing at a time. `act` resolves to what the status line then says, and its tone. */
  async doing(words, act) {
    if (this.#isBusy) return;
    this.#setBusy(true);
    say(words, "busy");
    try {
      say(...(await act()));
    } catch (error) {
      say(error.message, "failed");
      if (!(error instanceof Refusal)) throw error;
    } finally {
      this.#setBusy(false);
    }
  }

  #setBusy(isBusy) {
    if (document.activeElement === byId("stop")) byId("check").focus();
    this.#isBusy = byId("check").ariaDisabled = byId("run").ariaDisabled = isBusy;
    byId("stop").hidden = !isBusy;
  }

  ask(action, options = {}, extras = {}) {
    return this.checker.ask(action, options, {
      ...extras,
      name: this.name,
      files: { [this.file]: this.editor.text },
    });
  }

  /** A button that names a place, and goes there if it is in this file. */
  place({ file, line }, excerpt) {
    if (file !== this.file) return element("span", { className: "quiet" }, `${file}, line ${line}`);
    const onclick = () => this.editor.goTo({ line, excerpt });
    return element("button", { className: "link", onclick }, `Go to line ${line}`);
  }

  /** Runs the whole file, and then any code of the lesson's. */
  run(experiment = "") {
    return this.doing("Running…", async () => {
      showTab("output");
      const { printed, problem, location } = await this.ask("run", { experiment });
      fill(
        byId("output"),
        printed && element("pre", {}, printed),
        problem &&
          element("p", { className: "failed" }, problem, " ", location && this.place(location)),
        !printed &&
          !problem &&
          element(
            "p",
            { className: "quiet" },
            "It ran, and printed nothing. Call a function inside print(…) to see its value.",
          ),
      );
      return problem ? ["It stopped with an error.", "failed"] : ["It ran to the end."];
    });
  }
}
