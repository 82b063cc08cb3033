"""Make calls that are like one which a test made, but for one value."""

import copy
import datetime
import enum
import numbers
import re
from itertools import islice, zip_longest
from typing import Iterator, NamedTuple

from countersign_call import Call, is_plain, is_record, parts_of

FIRST_WORDS = 3  # constants that are tried early, since those of the changed lines lead
MAX_PIECES = 6  # of a string, that are each left out or doubled
MAX_OTHERS = 6  # values that other calls have in the same place

# Each is how a value was varied, and the new value.
Changes = Iterator["tuple[str, object]"]


class Variant(NamedTuple):
    call: Call
    path: str  # to the value that differs
    how: str


def of_number(n: numbers.Number, constants: list) -> Changes:
    bounds = [bound + step for bound in constants if not isinstance(bound, str) for step in (0, -1, 1)]
    named = {"neighbour": [n + 1, n - 1], "sign": [-n, -1], "zero": [0, 1], "bound": bounds, "larger": [2 * n, 10 * n + 5, 2]}
    for how, values in named.items():
        yield from ((how, type(n)(value)) for value in values)


def of_text(s: str, constants: list) -> Changes:
    words = [constant for constant in constants if isinstance(constant, str)]
    yield "empty", ""
    yield from (("constant", word) for word in words[:FIRST_WORDS])
    yield from (("shorter", value) for value in (s[:1], s[:-1], s[1:]))
    yield from (("longer", value) for value in (s + s[-1:], s + s, s + "a", "1" + s))
    yield from (("spaced", value) for value in (" " + s, s + " ", s + "\n"))
    yield from (("case", value) for value in (s.upper(), s.lower()))
    yield "digits", re.sub(r"\d+", "0", s)
    pieces = re.findall(r"\w+|\W", s)
    for i in range(0, len(pieces), len(pieces) // MAX_PIECES + 1):
        yield "piece left out", "".join(pieces[:i] + pieces[i + 1 :])
        yield "piece doubled", "".join(pieces[: i + 1] + pieces[i:])
    middle = len("".join(pieces[: len(pieces) // 2]))
    yield from (("constant", word) for word in words[FIRST_WORDS:])
    for word in words:
        yield from (("with a constant", value) for value in (s + word, word + s, s[:middle] + word + s[middle:]))


def of_sequence(items: list) -> Changes:
    yield "empty", []
    yield from (("shorter", value) for value in (items[:1], items[:-1], items[1:]))
    yield from (("longer", value) for value in (items + items[-1:], items + items))
    yield "reversed", items[::-1]


def changes_of(value: object, constants: list) -> Changes:
    kind = type(value)
    if kind is bool:
        yield "flipped", not value
    elif isinstance(value, enum.Enum):
        yield from (("member", member) for member in islice(kind, MAX_OTHERS))
    elif isinstance(value, numbers.Number) and is_plain(value):
        yield from of_number(value, constants)
    elif kind is str:
        yield from of_text(value, constants)
    elif kind is bytes:
        yield from ((how, text.encode("latin-1", "replace")) for how, text in of_text(value.decode("latin-1"), constants))
    elif kind in (list, tuple, set, frozenset):
        yield from ((how, kind(items)) for how, items in of_sequence(list(value)))
    elif kind is dict:
        yield from ((how, dict(items)) for how, items in of_sequence(list(value.items())) if how != "reversed")
    elif isinstance(value, (datetime.date, datetime.timedelta)):
        yield from (("neighbour", value + datetime.timedelta(days)) for days in (1, -1, 31, -365))
        if isinstance(value, datetime.timedelta):
            yield from (("sign", -value), ("zero", 0 * value))


def with_part(whole: object, key: object, part: object) -> object:
    """Return a copy of a container or an object, with one part replaced."""
    if type(whole) in (list, tuple):
        return type(whole)([*whole[:key], part, *whole[key + 1 :]])
    if type(whole) is dict:
        return {**whole, key: part}
    if is_record(whole):
        return whole._replace(**{key: part})
    other = copy.copy(whole)
    if other is whole:
        raise TypeError("it cannot be copied")
    object.__setattr__(other, key, part)
    return other


def inner_parts(value: object, names: "set[str]") -> "list[tuple[str, object, object]]":
    """Return the parts that are worth varying, each with its path and its key."""
    if type(value) in (list, tuple):
        return [("[]", i, value[i]) for i in sorted({0, len(value) - 1}) if value]
    if type(value) is dict:
        return [("[]", key, item) for key, item in islice(value.items(), 4)]
    if is_record(value):
        return [("." + name, name, field) for name, field in value._asdict().items()]
    return [("." + name, name, field) for name, field in parts_of(value).items() if name in names]


def varied(value: object, path: str, constants: list, names: "set[str]", depth: int = 3) -> "Iterator[list[tuple[str, str, object]]]":
    """Yield a list of changes for the value, and one for each of its parts. A change is a path, how, and the whole new value."""
    try:
        yield [(path, how, other) for how, other in changes_of(value, constants)]
        for step, key, part in inner_parts(value, names) if depth else []:
            for changes in varied(part, path + step, constants, names, depth - 1):
                yield [(inner, how, with_part(value, key, other)) for inner, how, other in changes]
    except Exception:  # a value of this kind cannot be made
        return


def variants(call: Call, constants: list, earlier: "list[Call]") -> "list[Variant]":
    """Return the variants of every argument by turns, so that all are reached if the time runs out."""
    lists = []
    for name, value in call.arguments.items():
        is_being_made = name == "self" and call.function.codes[0].co_name == "__init__"
        if not is_being_made:
            others = {repr(other.arguments[name]): other.arguments[name] for other in earlier if is_plain(other.arguments[name])}
            borrowed = [(name, "borrowed", other) for other in islice(others.values(), MAX_OTHERS)]
            lists += [[(name, *change) for change in changes] for changes in (*varied(value, name, constants, call.function.names), borrowed)]
    found = {call.text(): None}
    for turn in zip_longest(*lists):
        for name, path, how, value in filter(None, turn):
            other = Call(call.function, {**call.arguments, name: value}, call.closure)
            found.setdefault(other.text(), Variant(other, path, how))
    return [variant for variant in found.values() if variant]
