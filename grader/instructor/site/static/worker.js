// The Web Worker: starts Python, and passes the page's requests to it, one at a time.

const MB = 1024 * 1024;
const SPENT_BYTES = 512 * MB; // WebAssembly gives no memory back, so past this we start anew
const SIGINT = 2;
const SIGNAL_EVERY_MS = 20;
const UPLOADS = "/uploads";

const installed = new Set(); // of the zips
let pyodide, packages, checker;
const memoryBytes = () => pyodide._module.HEAP8.length;

// Python reads entry 0 of its "interrupt buffer" as it runs. A getter there needs no second
// thread, and so no shared memory, which would take special response headers.
const watchdog = {
  calls: 0,
  endings: {}, // by call, how it ended an earlier Web Worker
  limits: null,
  cause: "",

  arm(seconds, memoryMb) {
    this.calls += 1;
    this.cause = this.endings[this.calls] ?? "";
    this.limits = {
      time: performance.now() + 1000 * seconds,
      memory: memoryBytes() + memoryMb * MB,
    };
    postMessage({ calling: this.calls, seconds });
  },

  disarm() {
    if (memoryBytes() > this.limits.memory) this.cause ||= "out_of_memory";
    this.limits = null;
    postMessage({});
  },

  get 0() {
    if (!this.limits) return 0;
    const now = performance.now();
    if (!this.cause && memoryBytes() > this.limits.memory) this.cause = "out_of_memory";
    else if (now < this.limits.time) return 0;
    this.cause ||= "timeout";
    this.limits.time = now + SIGNAL_EVERY_MS; // again and again, since an answer may catch it
    return SIGINT;
  },
  set 0(_) {},
};

async function unzipped(address, vendor) {
  const [response, { unzipSync }] = await Promise.all([
    fetch(address),
    import(`${vendor}fflate/esm/browser.js`),
  ]);
  if (!response.ok) throw new Error(`${address}: ${response.status}`);
  return Object.entries(unzipSync(new Uint8Array(await response.arrayBuffer())));
}

function write(path, bytes) {
  pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
  pyodide.FS.writeFile(path, bytes, { canOwn: true });
}

async function loadPython(vendor) {
  const modules = ["pyodide.js", "pyodide.asm.js"].map(
    (name) => import(`${vendor}pyodide/${name}`),
  );
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(modules);
  const env = { PYTHONHASHSEED: "0", PYTHONBREAKPOINT: "0", PYTHONDONTWRITEBYTECODE: "1" };
  pyodide = await loadPyodide({ indexURL: `${vendor}pyodide/`, createPyodideModule, env });
  packages = pyodide.runPython("import sys; sys.path[-1]"); // now, before an answer adds to it
}

function startChecker() {
  pyodide.runPython("import importlib; importlib.invalidate_caches()");
  const report = (news) => postMessage({ news: JSON.parse(news) });
  checker = pyodide.pyimport("grader.student.browser.actions").Checker(watchdog, report);
  pyodide.setInterruptBuffer(watchdog);
}

/** Loads whatever this request is the first to need. */
async function prepare({ vendor, action, name, uploads }) {
  const needed = [`${vendor}libraries.zip`, "checker.zip"];
  const hasSuite = name && name !== "practice"; // a drill for practice makes its own
  if (hasSuite) needed.push(`checks/${name}.zip`);
  if (hasSuite && action === "step_through") needed.push(`checks/small/${name}.zip`);
  const absent = needed.filter((zip) => !installed.has(zip));
  const [, ...zips] = await Promise.all([
    pyodide ? null : loadPython(vendor),
    ...absent.map((zip) => unzipped(zip, vendor)),
  ]);
  for (const [path, bytes] of zips.flat()) write(`${packages}/${path}`, bytes);
  for (const zip of absent) installed.add(zip);
  if (!checker) startChecker();
  for (const file of uploads)
    write(`${UPLOADS}/${file.name}`, new Uint8Array(await file.arrayBuffer()));
}

function outcomeOf({ action, name, files, options, endings }) {
  Object.assign(watchdog, { calls: 0, endings });
  try {
    const reply = JSON.parse(checker.answer(JSON.stringify([action, name, files, options])));
    return { ...reply, isSpent: memoryBytes() > SPENT_BYTES };
  } catch (error) {
    console.error(error);
    if (watchdog.limits) return { call: watchdog.calls, ending: "crashed", isSpent: true };
    const reason = String(error.message).trim().split("\n").at(-1);
    return {
      refusal: `The checker itself failed, which is no fault of yours. ${reason}`,
      isSpent: true,
    };
  }
}

onmessage = async ({ data: request }) => {
  try {
    await prepare(request);
    postMessage({ outcome: outcomeOf(request) });
  } catch (error) {
    console.error(error);
    postMessage({ cannotLoad: true });
  }
};
