"""Points editable installs at the scratch copy, where the patch is."""

import os
import sys


def _moved(path: str) -> str:
    workspace = os.environ.get("COUNTERSIGN_WORKSPACE", "")
    copy = os.environ.get("COUNTERSIGN_COPY", "")
    is_on_copy = workspace and copy
    if is_on_copy and os.path.isabs(path):
        real = os.path.realpath(path)
        if os.path.normcase(real + os.sep).startswith(os.path.normcase(workspace + os.sep)):
            return copy + real[len(workspace):]
    return path


def _redirect() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [_moved(path) for path in sys.path if path != here]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            mapping = getattr(module, "MAPPING", {})
            mapping.update({key: _moved(path) for key, path in mapping.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(_moved, paths)
        elif name == "editables.redirector":  # hatch, pdm
            mapping = module.RedirectingFinder._redirections
            mapping.update({key: _moved(path) for key, path in mapping.items()})

    # This file shadows the installation's own, which must still run.
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


_redirect()
