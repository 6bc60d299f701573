"use strict";
// Forms are sent from here, so that a refusal or a stopped server leaves the typing on the page.

const told = document.getElementById("told");
const edited = new Set(); // forms with typing that is not saved

told.textContent = sessionStorage.getItem("told") ?? "";
sessionStorage.removeItem("told");

function complain(form, message) {
  form.querySelector(".refusal")?.remove();
  const line = Object.assign(document.createElement("p"), { className: "refusal", role: "alert" });
  line.textContent = message;
  const button = form.querySelector("button.main");
  button ? button.after(line) : form.append(line);
}

async function post(form, button) {
  try {
    const body = new URLSearchParams(new FormData(form, button));
    const response = await fetch(form.action, { method: "POST", body });
    const isJson = response.headers.get("Content-Type") === "application/json";
    const answer = isJson ? await response.json() : { message: await response.text() };
    return { ...answer, ok: response.ok };
  } catch {
    return { message: "Not saved: the server does not answer. Start it, and save again." };
  }
}

// After a refusal that told of a change, the form counts as having seen that change.
function catchUp(form, seen) {
  for (const input of form.querySelectorAll("[name=seen]")) {
    const student = input.value.slice(input.value.indexOf(" ") + 1);
    if (Object.hasOwn(seen, student)) input.value = `${seen[student]} ${student}`;
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const answer = await post(form, event.submitter);
  catchUp(form, answer.seen ?? {});
  if (!answer.ok) {
    form.ariaBusy = null;
    return complain(form, answer.message);
  }
  edited.delete(form);
  if (edited.size && !form.dataset.then) {
    // A reload would lose what is typed in the page's other forms.
    form.ariaBusy = null;
    form.querySelector(".refusal")?.remove();
    told.textContent = answer.message;
    return;
  }
  sessionStorage.setItem("told", answer.message);
  form.dataset.then ? location.assign(form.dataset.then) : location.reload();
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.action.endsWith("/mark")) edited.add(target.form);
});

addEventListener("beforeunload", (event) => {
  if (edited.size) event.preventDefault();
});

function toggleComment(form, { text, points }) {
  const { comment, points: field } = form.elements;
  const lines = comment.value.split("\n").filter((line) => line.trim());
  const isThere = lines.includes(text);
  comment.value = (isThere ? lines.filter((line) => line !== text) : [...lines, text]).join("\n");
  if (!isThere && !field.value) field.value = points;
  edited.add(form);
  field.focus();
  field.select(); // so that a digit replaces the suggested points
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.text) toggleComment(button.form, button.dataset);
  if (button?.dataset.tick) {
    const boxes = button.form.querySelectorAll("[type=checkbox]");
    for (const box of boxes) box.checked = button.dataset.tick === "all";
  }
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const hasCommand = event.ctrlKey || event.metaKey;
  if (key === "Enter" && event.repeat) return event.preventDefault(); // held down, it would skip papers
  if (key === "Enter" && hasCommand && target.form) return target.form.requestSubmit();
  const paper = document.getElementById("paper");
  if (!paper || hasCommand || event.altKey) return;
  if (paper.ariaBusy) return event.preventDefault(); // that key was meant for the next paper
  const field = paper.elements.points;
  if (key === "Escape") return field.focus();
  if (target !== field && target !== document.body) return;
  const control = [...paper.querySelectorAll("[data-key]")].find((it) => it.dataset.key === key);
  if (control || /^[a-z]$/.test(key)) event.preventDefault();
  if (control) control.click();
  else if (/^[\d.,]$|^Enter$/.test(key)) field.focus();
});

const firstField = document.querySelector("#paper [name=points]");
firstField?.focus();
firstField?.select();

async function drawPages(holder) {
  const remark = holder.querySelector("p");
  try {
    const answer = await (await fetch(holder.dataset.pages)).json();
    const picture = (data, n) =>
      Object.assign(new Image(), { src: `data:image/jpeg;base64,${data}`, alt: `Page ${n + 1}` });
    remark.before(...answer.pages.map(picture));
    remark.textContent = answer.remark;
  } catch {
    remark.textContent = "Its pages could not be fetched. Reload, or download it.";
  }
}

document.querySelectorAll("[data-pages]").forEach(drawPages);
