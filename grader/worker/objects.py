"""An answer that works on objects, as one function of a case's inputs.

A class cannot be wrapped, counted or handed tensors as a function can. Bound to its harness it is
a function again, from plain values to plain values, so the rest of the engine treats it as one.
"""

import inspect
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from grader.worker.harnesses import Answer, WrongForm, is_objection

HARNESS = "grader.worker.objects:whole_case"


class Binding(NamedTuple):
    harness: str = ""  # the spec's; without one, an instance is made and the method is called
    others: Sequence[str] = ()  # the student's further definitions, which the harness uses
    made_with: Sequence[str] = ()  # the inputs for the constructor
    method: str = ""
    called_with: Sequence[str] = ()
    forward: str = ""  # a method to call first, since a layer's backward pass needs what it keeps
    forward_with: Sequence[str] = ()

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys([*self.made_with, *self.forward_with, *self.called_with]))


def whole_case(answer: Answer, /, **inputs: Any) -> Any:
    return answer(inputs)


def answer_in(scope: Mapping[str, Any], name: str, binding: Any, support: Any) -> Any:
    """What a case is run on. It is not callable if the module has no such definition."""
    own = scope.get(name)
    if not binding or not callable(own):
        return own
    harness, others, made_with, method, called_with, forward, forward_with = binding

    def through_harness(inputs: dict[str, Any]) -> Any:
        function, given = getattr(support, harness), support.solution
        theirs = {name: scope[name] for name in others}
        parameters = list(inspect.signature(function).parameters)[1:]
        taken = {name: theirs[name] for name in parameters if name in theirs}
        support.solution = SimpleNamespace(**vars(given) | theirs)
        try:
            return function(own, **taken | inputs)
        except ValueError as error:
            if is_objection(error):
                raise WrongForm(str(error)).with_traceback(error.__traceback__) from None
            raise
        finally:
            support.solution = given

    def through_method(inputs: dict[str, Any]) -> Any:
        def given(names: Sequence[str]) -> list[Any]:
            return [inputs[name] for name in names if name in inputs]

        owner = own
        if not isinstance(inspect.getattr_static(own, method, None), staticmethod | classmethod):
            owner = own(*given(made_with))
        if forward:
            getattr(owner, forward)(*given(forward_with))
        found = getattr(owner, method)
        return found(*given(called_with)) if callable(found) else found  # as a property is not

    return through_harness if harness else through_method


def is_tensor(value: Any) -> bool:
    """Whether it is PyTorch's. A student's own class may well be called Tensor too."""
    return type(value).__module__.startswith("torch") and hasattr(value, "detach")


def fields(value: Any) -> dict[str, Any]:
    """The attributes of an instance of a class that was written in Python."""
    if inspect.isclass(value) or inspect.isroutine(value) or inspect.ismodule(value):
        return {}
    return {} if is_tensor(value) else getattr(value, "__dict__", {})
