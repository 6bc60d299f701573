"""The web app of `grader review`. It holds no state of its own: all of it is in the folder."""
