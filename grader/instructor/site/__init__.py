"""The course as static files, in which a browser runs the checks."""
