// A training run on the learner's backward pass, and its loss curve as it grows.

import { byId, element, fill, say } from "./page.js";

const SHORT_SHARE = 20; // a first try does one in so many of the full run's steps
const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [210, 44, 14, 12, 24];
const SERIES = ["training", "validation"];
const counted = (steps) => steps.toLocaleString("en");

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

/** About five round numbers that enclose the values. */
function ticksAround(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const step =
    [0.05, 0.1, 0.25, 0.5, 1, 2].find((size) => (high - low) / size <= 4) ??
    Math.ceil((high - low) / 4);
  const first = Math.floor(low / step);
  return Array.from(
    { length: Math.floor(high / step) + 2 - first },
    (_, index) => (first + index) * step,
  );
}

/** Each point is a step and its two losses. */
function drawCurve(points, steps) {
  if (!points.length) return fill(byId("curve"));
  const width = byId("curve").clientWidth || 600;
  const ticks = ticksAround(points.flatMap(([, ...losses]) => losses));
  const x = (step) => LEFT + ((width - LEFT - RIGHT) * step) / steps;
  const y = (loss) =>
    TOP + ((HEIGHT - TOP - BOTTOM) * (ticks.at(-1) - loss)) / (ticks.at(-1) - ticks[0]);
  const [last, ...losses] = points.at(-1);
  const labels = SERIES.map((name, index) => `${name} loss ${losses[index].toFixed(3)}`);
  const chart = shape("svg", {
    viewBox: `0 0 ${width} ${HEIGHT}`,
    role: "img",
    "aria-label": `At step ${last}: ${labels.join(", ")}`,
  });
  fill(
    chart,
    ticks.map((loss) => [
      shape("line", { x1: LEFT, x2: width - RIGHT, y1: y(loss), y2: y(loss) }),
      shape("text", { x: LEFT - 8, y: y(loss) + 4, "text-anchor": "end" }, loss.toFixed(2)),
    ]),
    ["start", "middle", "end"].map((anchor, index) => {
      const step = Math.round((steps * index) / 2);
      return shape(
        "text",
        { x: x(step), y: HEIGHT - 5, "text-anchor": anchor },
        `step ${counted(step)}`,
      );
    }),
    SERIES.map((name, index) =>
      shape("polyline", {
        class: name,
        points: points.map((point) => `${x(point[0])},${y(point[index + 1])}`).join(" "),
      }),
    ),
  );
  const legend = SERIES.map((name, index) => element("span", { className: name }, labels[index]));
  return fill(byId("curve"), element("p", { className: "legend" }, "On a sample:", legend), chart);
}

export function offerTraining(bench, exercises, { steps: allSteps }) {
  const few = Math.ceil(allSteps / SHORT_SHARE);
  fill(
    byId("steps"),
    new Option(`A short run: ${counted(few)} steps`, few),
    new Option(`The full run: ${counted(allSteps)} steps`, allSteps),
  );
  byId("train").onclick = () =>
    bench.doing("Checking your backward pass…", async () => {
      const [steps, text, points] = [Number(byId("steps").value), bench.editor.text, new Map()];
      const onNews = ({ result, point }) => {
        if (result) return exercises.show(result, text);
        points.set(point[0], point); // by step, since a run that has to be restarted repeats them
        drawCurve([...points.values()], steps);
        return say(`Training: step ${counted(point[0])} of ${counted(steps)}`, "busy");
      };
      drawCurve([], steps);
      fill(byId("trained"));
      const { summary, samples } = await bench.ask("train", { steps }, { onNews });
      const made = samples.map((word) => element("li", {}, word));
      fill(
        byId("trained"),
        element("p", {}, `${summary} Your model made these up:`),
        element("ul", { className: "samples" }, made),
      );
      byId("trained").scrollIntoView({ block: "nearest" });
      return ["Your model is trained.", "passed"];
    });
}
