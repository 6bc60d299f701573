// Work out of the browser, as the files that `grader grade` takes, and back in again.

import { strToU8, zipSync } from "fflate";
import { Refusal } from "./checker.js";
import { element, mayReplace, say, site } from "./page.js";
import { recordProgress, work } from "./store.js";

export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function downloadAll() {
  const files = Object.entries(work.all()).map(([name, text]) => [name, strToU8(text)]);
  if (!files.length) throw new Refusal("There is nothing to download yet. Write some code first.");
  download("my-work.zip", zipSync(Object.fromEntries(files)));
}

export function chooseFiles(chosen) {
  const input = element("input", { type: "file", multiple: true, accept: ".py,.ipynb,.zip" });
  input.onchange = () => chosen([...input.files]);
  input.click();
}

/** Saves what the files hold and checks it, calling `refresh` at each step. Says what it did. */
export async function upload(checker, uploads, refresh) {
  const changed = await saveUploads(checker, uploads);
  refresh();
  for (const file of changed) {
    const name = file.replace(/\.py$/, "");
    say(`Checking ${file}…`, "busy");
    // Its own page says why, if one cannot be checked.
    const result = await checker.ask("check", {}, { name }).catch(() => ({ exercises: [] }));
    recordProgress(name, result);
    refresh();
  }
  return `Uploaded ${changed.join(", ")}.`;
}

async function saveUploads(checker, uploads) {
  if (uploads.reduce((bytes, file) => bytes + file.size, 0) > site.upload_mb * 2 ** 20) {
    throw new Refusal(
      `Nothing was changed, because that is past the limit of ${site.upload_mb} MB.`,
    );
  }
  const found = await checker.ask("read_upload", { functions: site.functions }, { uploads });
  const changed = Object.keys(found).filter((name) => found[name] !== work.get(name));
  if (!changed.length) throw new Refusal("That is the same as the work that is here already.");
  const lost = changed.filter((name) => work.get(name) !== null).join(", ");
  if (
    lost &&
    !(await mayReplace(
      `The upload differs from your work here in ${lost}. Replace your work with it?`,
    ))
  ) {
    throw new Refusal("Nothing was changed.");
  }
  const refused = changed.filter((name) => !work.set(name, found[name]));
  if (refused.length) throw new Refusal(`This browser would not save ${refused.join(", ")}.`);
  return changed;
}
