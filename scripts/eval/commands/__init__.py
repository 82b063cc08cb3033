"""Measures Countersign from outside, as a user would drive it.

It imports none of the product's code, so a fault there cannot flatter a score. It is no
sandbox: to judge a patch, it runs the patched project's tests with your own rights.
"""

import argparse
import importlib
import sys

from process import Failure

# Each is a module here, with add_options(parser) and main(options). Its docstring is its help.
COMMANDS = [
    "build", "inject", "mine", "examples", "list", "check",
    "run", "table", "locate", "oracle", "effects", "effects-cost",
    "verdicts", "applications", "goals", "rates", "peer-rate", "culprits", "reports", "conversation",
    "refactors", "outdated", "set-ups", "kinds", "services",
]


def main(args: list[str]) -> int:
    as_written = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(prog="eval", description=__doc__, formatter_class=as_written)
    parsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module("commands." + name.replace("-", "_"))
        summary = module.__doc__.splitlines()[0]
        command = parsers.add_parser(name, help=summary, description=module.__doc__, formatter_class=as_written)
        command.set_defaults(main=module.main)
        module.add_options(command)
    options = parser.parse_args(args)
    try:
        options.main(options)
    except (Failure, OSError) as error:
        print("eval: error:", error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
