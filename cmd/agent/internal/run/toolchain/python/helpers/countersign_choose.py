"""Choose which of the loaded tests to run."""


def matching(keys: "set[str]", tests: "dict[str, str]") -> "set[str] | None":
    """Return the tests, given with their files, that the keys mean; or None if a key means none.

    A key is a test's ID, a part of some IDs, or a file. Parameters may differ from
    run to run, so a key whose parameters are gone means all of its function's.
    """
    found = keys & tests.keys()
    for key in keys - found:
        part = key.replace("::", ".").partition(" (subtest ")[0]
        meant = {name for name, file in tests.items() if file == key or part in name.replace("::", ".")}
        meant = meant or {name for name in tests if name.partition("[")[0] == key.partition("[")[0]}
        if not meant:
            return None
        found |= meant
    return found


def nearest(names: "list[str]", wanted: "set[str]", size: int) -> "list[int]":
    """Return the indexes of a sample of the other tests, in the order in which to run them.

    A test's neighbours run much of its code, so their passing rules out the most
    suspects. Every third pick is from anywhere, to rule out what all tests run.
    """
    distances = [len(names)] * len(names)
    for order in (range(len(names)), reversed(range(len(names)))):
        distance = len(names)
        for i in order:
            distance = 0 if names[i] in wanted else distance + 1
            distances[i] = min(distances[i], distance)
    others = [i for i, distance in enumerate(distances) if distance]
    near = sorted(others, key=distances.__getitem__)
    golden = 0.6180339887  # its multiples are spread evenly, however few are used
    picks = (others[int(n * golden % 1 * len(others))] if n % 3 == 2 else near[n - n // 3] for n in range(3 * len(others) // 2))
    return list(dict.fromkeys([*picks, *near]))[:size]
