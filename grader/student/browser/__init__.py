"""The checker as the course's site runs it: in Pyodide, inside a Web Worker."""
