// The address after # is the only state, so a view can be bookmarked, reloaded and gone back to.
const form = document.querySelector("form"), body = document.querySelector("tbody");
const headings = [...document.querySelectorAll("th")];
const columns = headings.map(heading => heading.textContent.toLowerCase());
const collator = new Intl.Collator(undefined, { numeric: true });
const folded = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const rows = [...body.rows].map(element => {
  const cells = [...element.cells].map(cell => cell.textContent);
  return {
    element,
    cells,
    score: Number(element.cells[1].dataset.value),
    people: element.dataset.people?.split(" ") ?? [element.querySelector("a").textContent],
    text: folded(`${cells.join(" ")} ${element.dataset.people ?? ""}`),
    mistakes: [...element.querySelectorAll(".tag")].map(tag => tag.textContent),
    shownBy: ["all", cells[3], element.querySelector(".note") && "review", element.querySelector(".similar") && "similar"],
  };
});
let order = "";

function filter(state) {
  const [assignment, mistake, show] = ["assignment", "mistake", "show"].map(name => state.get(name));
  const words = folded(state.get("search") ?? "").split(/\s+/);
  const shown = rows.filter(row => {
    const fits = (!assignment || row.cells[2] === assignment) && (!mistake || row.mistakes.includes(mistake))
      && row.shownBy.includes(show || "all") && words.every(word => row.text.includes(word));
    row.element.hidden = !fits;
    return fits;
  });
  const students = new Set(shown.flatMap(row => row.people)).size;
  document.querySelector("output").value = `${shown.length} of ${plural(rows.length, "row")}, for ${plural(students, "student")}.`;
  document.querySelector(".clear").hidden = shown.length === rows.length;
}

// An order is a column's name, with a minus before it for descending.
function sort(wanted) {
  if (wanted === order) return;
  order = wanted;
  const sign = order.startsWith("-") ? -1 : 1, column = columns.indexOf(order.replace(/^-/, ""));
  const compare = (a, b) => column === 1 ? a.score - b.score : collator.compare(a.cells[column], b.cells[column]);
  body.replaceChildren();
  for (const row of column < 0 ? rows : [...rows].sort((a, b) => sign * compare(a, b))) body.append(row.element);
  headings.forEach((heading, at) => heading.ariaSort = at !== column ? null : sign > 0 ? "ascending" : "descending");
}

function show(state) {
  filter(state);
  sort(state.get("sort") ?? "");
}

function change(newOrder) {
  const entries = [...new FormData(form), ["sort", newOrder]].filter(([, value]) => value);
  const state = new URLSearchParams(entries);
  show(state);
  history.replaceState(null, "", `#${state}`);
}

function follow() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const field of form.elements) field.value = state.get(field.name) ?? (field.name === "show" ? "all" : "");
  show(state);
  if (location.hash) document.querySelector("#students").scrollIntoView();
}

form.addEventListener("input", () => change(order));
form.addEventListener("submit", event => event.preventDefault());
headings.forEach((heading, at) => heading.addEventListener("click", () => change(order === columns[at] ? `-${order}` : columns[at])));
addEventListener("hashchange", follow);
document.addEventListener("click", event => event.target.href === location.href && follow());
follow();
