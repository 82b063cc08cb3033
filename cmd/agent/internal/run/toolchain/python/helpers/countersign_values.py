"""Write a value as short text, without running any of the project's code.

That way no repr() of the project's can be slow, raise or change state, and no iterator
is consumed. The text has no address, and a set's order does not show in it.
"""

from itertools import islice

MAX_TEXT = 120
MAX_ITEMS = 8
MAX_DEPTH = 3
BRACKETS = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", dict: "{}"}
# Their repr() holds only the value.
PLAIN = {
    "builtins": "NoneType bool float complex range ellipsis NotImplementedType",
    "datetime": "date time datetime timedelta timezone",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "ipaddress": "IPv4Address IPv6Address IPv4Network IPv6Network",
    "pathlib": "PosixPath WindowsPath PurePosixPath PureWindowsPath",
    "re": "Pattern Match",
    "uuid": "UUID",
}

Function, Member = type(lambda: None), type(slice.start)
_name, _module, _bases, _own = (type.__dict__[key].__get__ for key in ("__name__", "__module__", "__mro__", "__dict__"))


def show(value: object) -> str:
    try:
        text = describe(value, MAX_DEPTH)
    except Exception:  # another thread has changed it, or the stack is full
        text = "..."
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 3] + "..."


def describe(value: object, depth: int) -> str:
    kind = type(value)
    for base in (str, bytes, bytearray):
        if issubclass(kind, base):
            return repr(base.__getitem__(value, slice(MAX_TEXT)))
    if _name(kind) in PLAIN.get(_module(kind).partition(".")[0], "").split():
        return repr(value)
    if issubclass(kind, int):
        return int.__repr__(value) if int.bit_length(value) < 3 * MAX_TEXT else "<int of %d bits>" % int.bit_length(value)
    if issubclass(kind, float):
        return float.__repr__(value)
    if issubclass(kind, type):
        return _name(value)
    if kind is Function:
        return "<function %s>" % value.__name__
    if kind is slice:
        return "slice(%s)" % listing((value.start, value.stop, value.step), depth)
    if issubclass(kind, BaseException):
        return "%s(%s)" % (_name(kind), listing(BaseException.args.__get__(value), depth))
    for base in BRACKETS:
        if issubclass(kind, base):
            text = collection(value, base, depth)
            return text if kind is base else "%s(%s)" % (_name(kind), text)
    return instance(value, depth)


def listing(values: object, depth: int) -> str:
    return join((describe(value, depth - 1) for value in values), depth)


def join(texts: object, depth: int) -> str:
    """Join the texts until there is enough. Those that are left out are never made."""
    if depth <= 0:
        return "..."
    kept = []
    size = 0
    for text in texts:
        if len(kept) == MAX_ITEMS or size > MAX_TEXT:
            return ", ".join(kept + ["..."])
        kept.append(text)
        size += len(text)
    return ", ".join(kept)


def collection(value: object, base: type, depth: int) -> str:
    size = base.__len__(value)
    if size == 0:
        return repr(base())
    if base is dict:
        text = join(("%s: %s" % (describe(k, depth - 1), describe(v, depth - 1)) for k, v in dict.items(value)), depth)
    elif base is list or base is tuple:
        text = listing(base.__iter__(value), depth) + ("," if base is tuple and size == 1 else "")
    elif size > 4 * MAX_ITEMS or depth <= 0:
        text = "%d items" % size
    else:
        text = join(sorted(describe(item, depth - 1) for item in base.__iter__(value)), depth)
    return BRACKETS[base][0] + text + BRACKETS[base][1]


def instance(value: object, depth: int) -> str:
    """Show the fields of an object, but not those of the objects that it holds."""
    kind = type(value)
    is_library = _module(kind).startswith(("builtins", "unittest", "_pytest", "os", "_io"))
    found = {} if is_library or depth < MAX_DEPTH - 1 else fields(value)
    if "_value_" in found and "_name_" in found:  # of an enum
        return "%s.%s" % (_name(kind), describe(found["_name_"], 0).strip("'"))
    if not found:
        return "<%s>" % _name(kind)
    return "%s(%s)" % (_name(kind), join((name + "=" + describe(field, 1) for name, field in found.items()), depth))


def fields(value: object) -> dict:
    """Read the slots and the __dict__ themselves, past any property or __getattr__."""
    found = {}
    for kind in _bases(type(value)):
        members = _own(kind)
        if type(members.get("__dict__")) is type(Function.__dict__["__code__"]):
            found.update(islice(dict.items(members["__dict__"].__get__(value)), 2 * MAX_ITEMS))
        for name, member in members.items() if "__slots__" in members else ():
            try:
                if type(member) is Member:
                    found[name] = member.__get__(value)
            except AttributeError:  # not yet set
                pass
    return {name: field for name, field in found.items() if type(name) is str and not name.startswith("__")}


def variables(names: "list[str]", values: dict) -> "list[dict]":
    return [{"name": name, "value": show(values[name])} for name in names if name in values]
