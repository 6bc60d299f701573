// For Deno: runs guest.py in Pyodide, which makes bytecode.zip of packages.zip.

const [runtimeUrl, runtime, guest] = Deno.args;
const { loadPyodide } = await import(`${runtimeUrl}/pyodide.mjs`);
const pyodide = await loadPyodide({ indexURL: runtime, env: { PYTHONHASHSEED: "0" } });
pyodide.FS.writeFile("packages.zip", Deno.readFileSync("packages.zip"));
pyodide.runPython(`${Deno.readTextFileSync(guest)}\nmain()`);
Deno.writeFileSync("bytecode.zip", pyodide.FS.readFile("bytecode.zip"));
