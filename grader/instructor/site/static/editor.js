// CodeMirror, set up for Python.

import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import {
  defaultKeymap,
  history,
  historyKeymap,
  indentWithTab,
  isolateHistory,
} from "@codemirror/commands";
import { python, pythonLanguage } from "@codemirror/lang-python";
import {
  bracketMatching,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import {
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { classHighlighter, highlightCode } from "@lezer/highlight";
import { element } from "./page.js";

const DEFINITION = /^( {4}|\t)?(def|class) +(\w+)/;
const UNWRITTEN = "raise NotImplementedError";

export class Editor {
  constructor(parent, text, changed) {
    // The page takes Ctrl+Enter, wherever the focus is.
    const keys = defaultKeymap.filter(({ key }) => key !== "Mod-Enter");
    const extensions = [
      [
        lintGutter(),
        lineNumbers(),
        highlightActiveLine(),
        highlightActiveLineGutter(),
        EditorView.lineWrapping,
      ],
      [python(), syntaxHighlighting(classHighlighter), indentUnit.of("    "), indentOnInput()],
      [history(), bracketMatching(), closeBrackets(), highlightSelectionMatches()],
      autocompletion({ activateOnTyping: false }),
      keymap.of([
        ...closeBracketsKeymap,
        ...keys,
        ...searchKeymap,
        ...historyKeymap,
        indentWithTab,
      ]),
      EditorView.contentAttributes.of({ "aria-label": "Your code", "aria-describedby": "keys" }),
      EditorView.updateListener.of((update) => update.docChanged && changed(this.text)),
    ];
    this.view = new EditorView({ parent, doc: text, extensions });
  }

  get text() {
    return this.view.state.doc.toString();
  }

  /** As one step, which Ctrl+Z undoes. */
  set text(insert) {
    if (insert === this.text) return;
    const changes = { from: 0, to: this.view.state.doc.length, insert };
    this.view.dispatch({ changes, annotations: isolateHistory.of("full") });
    this.mark([]);
  }

  focus() {
    this.view.focus();
  }

  /** The top-level functions and classes, and their methods, as in "Tensor.sum". */
  #definitions() {
    const found = [];
    let owner = null;
    for (const [index, text] of this.text.split("\n").entries()) {
      const [, indent, keyword, name] = DEFINITION.exec(text) ?? [];
      if (name && !indent) owner = keyword === "class" ? name : null;
      if (name && (owner || !indent))
        found.push({ name: indent ? `${owner}.${name}` : name, line: index + 1 });
    }
    return found;
  }

  lineOf(name) {
    return this.#definitions().findLast((each) => each.name === name)?.line;
  }

  /** The name of the function or method that the cursor is in. */
  get current() {
    const { doc, selection } = this.view.state;
    return this.#definitions().findLast(
      ({ line }) => line <= doc.lineAt(selection.main.head).number,
    )?.name;
  }

  #line(number) {
    return this.view.state.doc.line(Math.min(number, this.view.state.doc.lines));
  }

  /** The marked part of a line, or else all of it. */
  #range({ line: number, excerpt }) {
    const { from, to, text } = this.#line(number);
    const [before, marked] = excerpt ?? [];
    const start = excerpt ? text.indexOf(before + marked) : -1;
    if (start < 0) return { from: to - text.trimStart().length, to };
    return { from: from + start + before.length, to: from + start + before.length + marked.length };
  }

  /** Each mark has a line and a message, and perhaps an excerpt. */
  mark(marks) {
    const diagnostics = marks.map((mark) => ({
      ...this.#range(mark),
      severity: "error",
      message: mark.message,
    }));
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }

  reveal(line) {
    this.view.dispatch({
      effects: EditorView.scrollIntoView(this.#line(line).from, { y: "nearest", yMargin: 70 }),
    });
  }

  goTo(mark) {
    this.view.dispatch({ selection: { anchor: this.#range(mark).from } });
    this.reveal(mark.line);
    this.focus();
  }

  /** Where a definition starts, and its text. */
  #body(name) {
    const line = this.lineOf(name);
    const { from } = this.#line(line);
    const next = this.#definitions().find(
      (each) => each.line > line && !each.name.startsWith(`${name}.`),
    );
    return {
      from,
      body: this.view.state.sliceDoc(from, next && this.#line(next.line).from).trimEnd(),
    };
  }

  /** At the end of the file, or else as the last method of a class. */
  add(code, className) {
    const { from, body } = className ? this.#body(className) : { from: 0, body: this.text };
    // What follows the class at the top level is no part of it.
    const length = className ? body.split(/\n+(?=\S)/)[0].length : body.length;
    this.view.dispatch({ changes: { from: from + length, insert: `\n\n${code}\n` } });
  }

  /** Shows a function, with the cursor where its code goes. Typing replaces a stub's `raise`. */
  open(name) {
    if (!this.lineOf(name)) return;
    const { from, body } = this.#body(name);
    const [start, end] = [from + body.indexOf(UNWRITTEN), from + body.length];
    const selection =
      start < from ? { anchor: end } : { anchor: start, head: start + UNWRITTEN.length };
    this.view.dispatch({
      selection,
      effects: EditorView.scrollIntoView(from, { y: "start", yMargin: 16 }),
    });
  }
}

/** Python as nodes, in the editor's colours. */
export function highlighted(code) {
  const nodes = [];
  const put = (text, className) =>
    nodes.push(className ? element("span", { className }, text) : text);
  highlightCode(code, pythonLanguage.parser.parse(code), classHighlighter, put, () => put("\n"));
  return nodes;
}
