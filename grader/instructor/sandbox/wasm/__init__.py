"""Workers in Pyodide, under Deno: a sandbox for any operating system."""
