"""One call of a changed function: how it is written, and what comes of it."""

import ast
import copy
import enum
import inspect
import io
import re
import signal
import sys
from collections import deque
from collections.abc import Container, Iterator
from itertools import islice
from types import CellType, CodeType, FunctionType

import countersign_events as events
from countersign_older import Older
from countersign_values import PLAIN, fields, show

MAX_TEXT = 2000
MAX_PARTS = 400  # of the values that are compared
MAX_YIELDS = 20
CPU_TIME, WAIT_TIME = 0.1, 0.4  # seconds for one call
ENDLESS = {"raises": "does not end in time"}
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
# These come of arguments that make no sense, so it says nothing if both versions raise one.
NONSENSE = ("raises TypeError", "raises AttributeError")


class Endless(BaseException):
    pass


class Waits(BaseException):
    pass


def is_scalar(value: object) -> bool:
    kind = type(value)
    return kind in (int, str, bytes) or kind.__name__ in PLAIN.get(kind.__module__, "").split() or isinstance(value, enum.Enum)


def is_plain(value: object, depth: int = 5) -> bool:
    """Report whether a value is only data, so that a copy of it is as good."""
    if type(value) is dict:
        value = [*value, *value.values()]
    if type(value) in (list, tuple, set, frozenset):
        return depth > 0 and len(value) <= 200 and all(is_plain(item, depth - 1) for item in value)
    return is_scalar(value)


def is_record(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(type(value), "_asdict")


def written(value: object, names: "set[str]", depth: int = 2) -> str:
    """Write a value as code. Of an object it shows the fields that the function names."""
    if isinstance(value, enum.Enum):
        return "%s.%s" % (type(value).__name__, value.name)
    if is_plain(value) and not isinstance(value, (set, frozenset)):
        return repr(value)[:MAX_TEXT]
    if type(value) in (list, tuple) and depth:
        items = [written(item, names, depth - 1) for item in value[:8]] + ["..."] * (len(value) > 8)
        return ("[%s]" if type(value) is list else "(%s)") % ", ".join(items)
    if type(value) is dict and depth:
        return "{%s}" % ", ".join("%s: %s" % (show(key), written(item, names, depth - 1)) for key, item in islice(value.items(), 8))
    if is_record(value) and depth:
        return "%s(%s)" % (type(value).__name__, ", ".join(name + "=" + written(part, names, depth - 1) for name, part in value._asdict().items()))
    own = parts_of(value)
    if not own or isinstance(value, (str, list, tuple, dict)):
        return show(value)
    shown = ["%s=%s" % (name, written(field, names, depth - 1)) for name, field in own.items() if name in names and depth]
    return "%s(%s)" % (type(value).__name__, ", ".join(shown + ["..."] * (len(shown) < len(own))))


def parts_of(value: object) -> dict:
    """Return the fields of an object of the project's own."""
    module = sys.modules.get(type(value).__module__)
    if isinstance(value, type) or not events.is_own(getattr(module, "__file__", None) or ""):
        return {}
    return {**fields(value), **getattr(value, "__dict__", {})}


def described(values: dict) -> "dict[str, str]":
    """Return all that some values hold, by the path to each part, the nearest first."""
    parts = {}
    seen = set()
    queue = deque(values.items())
    while queue and len(parts) < MAX_PARTS:
        path, value = queue.popleft()
        parts[path] = ADDRESS.sub("", written(value, set(), 1))
        if is_scalar(value) or id(value) in seen:
            continue
        seen.add(id(value))
        if type(value).__module__ == "unittest.mock":
            parts[path] = ADDRESS.sub("", repr(getattr(value, "mock_calls", "")))[:MAX_TEXT]
        elif isinstance(value, io.StringIO):
            parts[path] = repr(value.getvalue()[:MAX_TEXT])
        elif isinstance(value, str):
            parts[path] = repr(str.__str__(value)[:MAX_TEXT])
        elif isinstance(value, dict):
            queue.extend(("%s[%s]" % (path, show(key)), item) for key, item in islice(dict.items(value), MAX_PARTS))
        elif isinstance(value, (list, tuple, deque)):
            queue.extend(("%s[%d]" % (path, i), item) for i, item in enumerate(islice(value, MAX_PARTS)))
        queue.extend((path + "." + name, field) for name, field in parts_of(value).items())
    return parts


def difference(old: dict, new: dict, unsteady: "Container[str]" = ()) -> "tuple[str, str] | None":
    """Return the first steady thing in which two outcomes differ, as each has it. An empty outcome is not known."""
    heads = tuple(outcome.get("raises") or outcome.get("gives") for outcome in (old, new))
    if not old or not new or all(head.startswith(NONSENSE) for head in heads):
        return None
    if heads[0] != heads[1] and "raises" not in unsteady and "gives" not in unsteady:
        return heads
    for path in old:
        if path in new and path not in unsteady and old[path] != new[path]:
            return "%s = %s" % (path, old[path]), "%s = %s" % (path, new[path])
    return None


def unsteady_parts(first: dict, second: dict) -> "set[str]":
    return {path for path in {*first, *second} if first.get(path) != second.get(path)}


def settled(result: object) -> object:
    """Return what an iterator yields first, or what a coroutine gives if it has nothing to wait for."""
    if inspect.iscoroutine(result):
        try:
            while result.send(None) is None:
                pass
        except StopIteration as end:
            return end.value
        raise Waits
    if inspect.isasyncgen(result):
        raise Waits
    return list(islice(result, MAX_YIELDS)) if isinstance(result, Iterator) else result


def raising(error: type) -> object:
    def handle(*_: object) -> None:
        raise error

    return handle


def parameters_of(code: CodeType) -> "dict[str, str]":
    """Return how each parameter is given: "" by position, "=" by name, "*" or "**"."""
    ways = [""] * code.co_argcount + ["="] * code.co_kwonlyargcount
    ways += ["*"] * bool(code.co_flags & inspect.CO_VARARGS) + ["**"] * bool(code.co_flags & inspect.CO_VARKEYWORDS)
    return dict(zip(code.co_varnames, ways))


def is_literally(value: object, default: "ast.expr | None") -> bool:
    try:
        literal = ast.literal_eval(default)
    except ValueError:
        return False
    return type(literal) is type(value) and literal == value


class Function:
    """A changed function's two versions. Each list has the new one, and then the old."""

    def __init__(self, frame: object, plan: dict, older: Older) -> None:
        module = older.module(plan["path"])
        self.codes = [frame.f_code, module.old_code(frame.f_code)]
        self.defaults = [module.new.defaults_of(self.codes[0]), module.old.defaults_of(self.codes[1])]
        self.globals = frame.f_globals
        self.names = set(plan["names"])


class Call:
    functions: "dict[CodeType, Function]" = {}

    def __init__(self, function: Function, arguments: dict, closure: dict) -> None:
        self.function = function
        self.arguments = arguments
        self.closure = closure

    @classmethod
    def at(cls, frame: object, plan: dict, older: Older) -> "Call":
        code, variables = frame.f_code, dict(frame.f_locals)
        if code not in cls.functions:
            cls.functions[code] = Function(frame, plan, older)
        arguments = {name: variables[name] for name in parameters_of(code)}
        arguments.update({name: copy.deepcopy(value) for name, value in arguments.items() if is_plain(value)})
        return cls(cls.functions[code], arguments, {name: variables[name] for name in code.co_freevars if name in variables})

    def state(self) -> list:
        return [*self.arguments.values(), *self.closure.values()]

    def shape(self) -> tuple:
        return tuple(value if isinstance(value, bool) else type(value) for value in self.arguments.values())

    def is_left_out(self, name: str) -> bool:
        return is_literally(self.arguments[name], self.function.defaults[0].get(name))

    def text(self) -> str:
        code, names = self.function.codes[0], self.function.names
        callee = code.co_name
        items = []
        for name, way in parameters_of(code).items():
            value = self.arguments[name]
            if name in ("self", "cls") and not items:
                callee = type(value).__name__ if callee == "__init__" else written(value, names) + "." + callee
            elif way == "*":
                items += [written(item, names) for item in value]
            elif way == "**":
                items += ["%s=%s" % (key, written(item, names)) for key, item in value.items()]
            elif not self.is_left_out(name):
                is_named = way or name in self.function.defaults[0]
                items.append(name + "=" + written(value, names) if is_named else written(value, names))
        return "%s(%s)" % (callee, ", ".join(items))

    def arguments_for(self, is_old: bool) -> dict:
        """An argument that the caller left out has that version's own default."""
        function = self.function
        arguments = {}
        for name in parameters_of(function.codes[is_old]):
            default = function.defaults[is_old].get(name)
            if default and (name not in self.arguments or self.is_left_out(name)):
                arguments[name] = eval(compile(ast.Expression(default), "<default>", "eval"), function.globals)
            else:
                value = self.arguments[name]
                arguments[name] = copy.deepcopy(value) if is_plain(value) else value
        return arguments

    def make(self, code: CodeType, arguments: dict) -> object:
        cells = tuple(CellType(self.closure[name]) if name in self.closure else CellType() for name in code.co_freevars)
        positional, named = [], {}
        for name, way in parameters_of(code).items():
            if way in ("", "*"):
                positional += arguments[name] if way else [arguments[name]]
            else:
                named.update(arguments[name] if way == "**" else {name: arguments[name]})
        return settled(FunctionType(code, self.function.globals, closure=cells)(*positional, **named))

    def outcome(self, is_old: bool) -> dict:
        """Make the call. Call this only in a process that is thrown away."""
        signal.signal(signal.SIGPROF, raising(Endless))
        signal.signal(signal.SIGALRM, raising(Waits))
        sys.stdout = sys.stderr = printed = io.StringIO()
        arguments = self.arguments_for(is_old)
        changeable = {name: value for name, value in arguments.items() if not is_scalar(value)}
        try:
            try:
                signal.setitimer(signal.ITIMER_PROF, CPU_TIME)
                signal.setitimer(signal.ITIMER_REAL, WAIT_TIME)
                result = self.make(self.function.codes[is_old], arguments)
                outcome = {"gives": shown(result), **described({"result": result, **changeable, "printed": printed})}
                if not is_plain(result) and equals_anything(result):
                    outcome["equals anything"] = ""
                return outcome
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
                signal.setitimer(signal.ITIMER_REAL, 0)
        except (Waits, MemoryError):
            return {}
        except Endless:
            return ENDLESS
        except BaseException as error:
            message = ADDRESS.sub("", str(error))[:MAX_TEXT]
            return {"raises": "raises " + type(error).__name__ + (": " + message if message else "")}


def shown(result: object) -> str:
    """Prefer an object's own account of itself, if it has one."""
    try:
        text = repr(result)[:MAX_TEXT]
    except Exception:
        text = " at 0x0"
    is_unsteady = ADDRESS.search(text) or " id='" in text or isinstance(result, (set, frozenset))
    return ADDRESS.sub("", written(result, set())) if is_unsteady else text


def equals_anything(result: object) -> bool:
    try:
        return any((result == one) is True and (result == other) is True for one, other in ((-71, 73), ("this", "that")))
    except Exception:
        return False
