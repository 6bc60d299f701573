"""The errors that cross stages."""


class GraderError(Exception):
    """A command cannot run. The message names the cause and, where there is one, the fix."""


class Unreadable(Exception):
    """A submission cannot be read. This concerns one student and never stops a class run."""
