// A lesson or a walkthrough: its formulas, and the colours of its code.

import katex from "katex";
import { highlighted } from "./editor.js";
import { fill } from "./page.js";

export const PYTHON_BLOCKS = "pre > code:is(.language-python, .language-py, .language-python3)";

export function typeset(parent) {
  for (const formula of parent.querySelectorAll(".math")) {
    const displayMode = formula.tagName === "DIV";
    katex.render(formula.textContent, formula, { displayMode, throwOnError: false, strict: false });
  }
  for (const code of parent.querySelectorAll(PYTHON_BLOCKS))
    fill(code, highlighted(code.textContent));
  return parent;
}
