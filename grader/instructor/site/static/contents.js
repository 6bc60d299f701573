// The front page: progress through the course, and all of the learner's work at once.

import { Checker } from "./checker.js";
import { byId, element, fill, say, site } from "./page.js";
import { places, progress } from "./store.js";
import { chooseFiles, downloadAll, upload } from "./transfer.js";

const checker = new Checker();

function standingIn(chapter) {
  const last = progress.get(chapter.name) ?? {};
  const statuses = chapter.exercises.map((name) => last[name] ?? "not_started");
  const passed = statuses.filter((status) => status === "passed").length;
  return { ...chapter, statuses, passed, isDone: passed === statuses.length };
}

function showProgress() {
  const chapters = site.course.map(standingIn);
  for (const { name, statuses, passed, isDone } of chapters) {
    const card = document.querySelector(`[data-name="${name}"]`);
    card.classList.toggle("done", isDone);
    fill(
      card.querySelector(".pips"),
      statuses.map((status) => element("i", { className: `pip ${status}` })),
    );
    if (progress.get(name))
      card.querySelector(".count").textContent = `${passed} of ${statuses.length} passed`;
  }
  const value = chapters.reduce((sum, each) => sum + each.passed, 0);
  const max = chapters.reduce((sum, each) => sum + each.statuses.length, 0);
  Object.assign(byId("overall"), { max, value });
  byId("standing").textContent = `${value} of ${max} exercises passed`;
  const drills = progress.get("passed-drills")?.length;
  byId("drills").textContent = drills ? ` · ${drills} passed` : "";

  const last = chapters.findIndex((each) => each.name === places.get("lesson"));
  const next = [...chapters.slice(Math.max(last, 0)), ...chapters].find((each) => !each.isDone);
  byId("continue").hidden = !next;
  if (next && (value || last >= 0)) {
    Object.assign(byId("continue"), { href: next.page, textContent: `Continue: ${next.title}` });
  }
}

async function reporting(act) {
  try {
    say(await act());
  } catch (error) {
    say(error.message, "failed");
  }
}

function uploadAll(files) {
  say("Reading your files…", "busy");
  return reporting(() => upload(checker, files, showProgress));
}

byId("download").onclick = () =>
  reporting(() => {
    downloadAll();
    return "Your work is in my-work.zip.";
  });
byId("upload").onclick = () => chooseFiles(uploadAll);
showProgress();
addEventListener("pageshow", showProgress); // the Back button may bring the page back as it was
addEventListener("storage", showProgress);
