"""The requests that a worker understands, and its reply."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from grader.worker import wire
from grader.worker.frames import Place


class Load(NamedTuple):
    """Run the modules, and keep the main one's function for an exercise."""

    exercise: str
    function: str
    modules: bytes  # from `pack_modules`
    as_script: bool = False
    libraries: Sequence[str] = ()
    given: str = ""  # the stub's ready-made code
    support: str = ""  # the spec's harnesses
    unchanged: Sequence[tuple[str, str]] = ()  # the given functions left as they were, by module
    forbids: Sequence[tuple[str, str]] = ()  # each routine's dotted name, and the reason
    seed: bool = False  # reset the global random generators
    binding: Any = None  # for an answer that works on objects
    partners: Sequence[str] = ()  # other functions of the main module, for the harness


class Import(NamedTuple):
    """Import whichever of these exist."""

    modules: Sequence[str]


class Call(NamedTuple):
    """Call a loaded answer with the inputs in order, or hand it and them to a harness."""

    exercise: str
    inputs: dict[str, Any]
    harness: str | None = None
    helpers: Sequence[str] = ()  # functions of the support code, which the harness gets first
    watch: bool = False  # for numerical differentiation
    inspect: bool = True  # each operation on tensors
    measure_memory: bool = False
    steps: Sequence[str] = ()  # if it raises, the reply's value holds those that it had worked out


class Draw(NamedTuple):
    """Call one of a spec's pictures with these loaded answers. The reply's value is the PNG."""

    picture: str
    exercises: Sequence[str]
    given: str
    support: str


class Search(NamedTuple):
    """Call a function of ours, with a way to load an answer with other code for some statements."""

    function: str  # as in "package.module:name"
    load: Load
    places: Sequence[tuple[str, int]]  # each statement's module, and its position there
    arguments: Sequence[Any]


Request = Load | Import | Call | Draw | Search
REQUESTS = (Load, Import, Call, Draw, Search)


class Raised(NamedTuple):
    exception: str  # the nearest built-in class, or one of ours
    text: str
    place: Place | None  # the student's last line
    statement: tuple[str, int] | None = None  # while loading: its module, and its position there


class Reply(NamedTuple):
    """The student's code can forge one, so no field is to be trusted."""

    value: Any = None
    peak: int | None = None  # bytes of memory, where they were measured
    error: Raised | None = None
    failures: Sequence[Raised] = ()  # of single statements, while loading
    found: bool = False  # the function, by a load
    uses_tensors: bool = False
    forbidden: tuple[str, Place | None] | None = None  # the reason, and where
    refused: tuple[str, Place | None] | None = None  # what the answer was after, and where
    printed: str = ""


def encode_request(request: Request) -> bytes:
    return wire.encode([REQUESTS.index(type(request)), *request])


def read_request(message: Any) -> Request:
    return REQUESTS[message[0]](*message[1:])


def read_reply(message: Any) -> Reply:
    """Raises TypeError if the message is not laid out as a reply."""
    if type(message) is not tuple or len(message) != len(Reply._fields):
        raise TypeError("not a reply")
    reply = Reply(*message)
    if reply.error or reply.failures:
        error = reply.error and Raised(*reply.error)
        return reply._replace(error=error, failures=[Raised(*each) for each in reply.failures])
    return reply
