// The program that Deno runs. Its arguments are "make" or "serve", the runtime's folder and the
// image's. "make" starts Python, warms it up and prints a snapshot of its memory. "serve" restores
// that snapshot and answers requests, on standard input and output.

const [mode, runtime, image] = Deno.args;
const EXITED = 87, CRASHED = 88; // as in launcher.py
const LOOK_EVERY_MS = 250;
const SIGUSR1 = 10;

const { loadPyodide } = await import(`../${runtime}/pyodide.mjs`);
const { default: createModule } = await import(`../${runtime}/pyodide.asm.mjs`);

function installFiles(module) {
  const sizes = JSON.parse(Deno.readTextFileSync(`${image}/sizes.json`));
  const contents = Deno.readFileSync(`${image}/contents`);
  let start = 0;
  for (const [path, size] of Object.entries(sizes)) {
    const bytes = contents.subarray(start, (start += size));
    module.FS.mkdirTree(module.PATH.dirname(path));
    module.FS.writeFile(path, bytes, { canOwn: true });
    // A snapshot holds addresses within NumPy's compiled parts, but not the parts themselves.
    // Linked before Python starts, they get the same addresses every time.
    if (path.endsWith(".so")) {
      module.preloadedWasm[path] = module.loadWebAssemblyModule(bytes, {}, path, {});
    }
  }
}

function start(snapshot) {
  return loadPyodide({
    indexURL: `${Deno.cwd()}/${runtime}`,
    env: { PYTHONHASHSEED: "0", PYTHONBREAKPOINT: "0", PYTHONINSPECT: "" },
    stdout: console.error,
    async createPyodideModule(settings) {
      const preRun = [...settings.preRun, installFiles];
      const module = await createModule({ ...settings, preRun });
      if (snapshot) module.growMemory(snapshot.length);
      return module;
    },
    _makeSnapshot: !snapshot,
    _loadSnapshot: snapshot,
  });
}

function writeAll(stream, bytes) {
  try {
    for (let done = 0; done < bytes.length; ) done += stream.writeSync(bytes.subarray(done));
  } catch {
    Deno.exit(1); // the grader has gone
  }
  return bytes.length;
}

// Python polls this for signals. On each one, it reports the line that it has reached.
function regularSignals() {
  let last = performance.now();
  return {
    get 0() {
      if (performance.now() - last < LOOK_EVERY_MS) return 0;
      last = performance.now();
      return SIGUSR1;
    },
    set 0(_) {},
  };
}

async function make() {
  const pyodide = await start();
  pyodide.runPython("from grader.worker import scratch; scratch.install()");
  pyodide.runPython("from grader.instructor.sandbox.wasm import guest; executor = guest.prepare()");
  writeAll(Deno.stdout, pyodide.makeMemorySnapshot());
}

async function serve() {
  const pyodide = await start(Deno.readFileSync(`${image}/snapshot`));
  Deno.permissions.revokeSync({ name: "read" });
  pyodide.setStdin({ read: (buffer) => Deno.stdin.readSync(buffer) ?? 0 });
  pyodide.setStdout({ write: (bytes) => writeAll(Deno.stdout, bytes) });
  pyodide.setStderr({ write: (bytes) => writeAll(Deno.stderr, bytes) });
  pyodide.setInterruptBuffer(regularSignals());
  try {
    pyodide.runPython("guest.main(executor)");
  } catch (error) {
    console.error(error.message);
    Deno.exit(["Exit", "PythonError"].includes(error.name) ? EXITED : CRASHED);
  }
  Deno.exit(EXITED);
}

await (mode === "make" ? make() : serve());
