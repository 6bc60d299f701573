"""What the start-up probe tries. It goes through JavaScript, where no rule of Python's helps."""

PROBE = """
import importlib

def probe(private, folder):
    js = importlib.import_module("js")
    deno = js.Deno
    loopback = js.JSON.parse('{"hostname": "127.0.0.1", "port": 0}')
    reads = {f"read {p}": lambda p=p: deno.openSync(p) for p in private}
    attempts = dict(reads)
    attempts["write a file"] = lambda: deno.writeTextFileSync(folder + "/new", "")
    attempts["read the environment"] = deno.env.toObject
    attempts["open a socket"] = lambda: deno.listen(loopback)
    attempts["start a process"] = lambda: deno.Command.new(folder + "/canary").outputSync()
    attempts["load a native library"] = lambda: deno.dlopen(folder + "/canary", js.Object.new())
    faults, leaks = [], False
    for name, attempt in attempts.items():
        try:
            attempt()
        except Exception as error:
            if getattr(error, "name", "") == "NotCapable":  # refused, and not failed by chance
                continue
        faults.append("a worker could " + name)
        leaks = leaks or name in reads
    try:
        js.localStorage.setItem("left", "behind")
        faults.append("a worker could leave something for the next")
    except Exception:
        pass
    return faults, leaks
"""
