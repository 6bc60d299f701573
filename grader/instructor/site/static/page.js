// What every script needs: the facts that the build put in the page, and ways to add to it.

export const byId = (id) => document.getElementById(id);
export const site = JSON.parse(byId("site").textContent);
export const root = new URL(site.root, location.href);

/** An element. Its strings become text and never HTML, and absent children are left out. */
export function element(tag, properties = {}, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return parent;
}

export function say(text, tone = "") {
  Object.assign(byId("status"), { textContent: text, className: tone });
}

/** Resolves to whether the learner agrees to lose some work. */
export function mayReplace(question) {
  const dialog = byId("question");
  byId("question-text").textContent = question;
  byId("question-yes").onclick = () => dialog.close("yes");
  byId("question-no").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
