"""The packages from which real faults are taken, and into which others are injected.

Each was given its half before any case of it was run. Do not move one, and do not
look at what the product makes of a `report` case in order to change the product.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Subject:
    half: str
    registry: str
    name: str
    releases: str  # newest first; each is compared with the next
    needs: str = ""  # for its tests, beside the runner
    tests: str = "test/*.js"  # for npm, what the runner is given
    most: int = 7  # cases

    @property
    def newest(self) -> str:
        return self.releases.split()[0]


SUBJECTS = [
    Subject("tune", "pypi", "click", "8.2.1 8.2.0 8.1.8 8.1.7 8.1.6 8.1.5 8.1.4 8.1.3 8.1.2 8.1.1 8.1.0 8.0.4 8.0.3 8.0.2 8.0.1 8.0.0"),
    Subject("tune", "pypi", "sqlparse", "0.5.3 0.5.2 0.5.1 0.5.0 0.4.4 0.4.3 0.4.2 0.4.1 0.4.0", most=6),
    Subject(
        "tune", "pypi", "humanize",
        "4.12.3 4.12.2 4.12.1 4.12.0 4.11.0 4.10.0 4.9.0 4.8.0 4.7.0 4.6.0 4.5.0 4.4.0",
        "freezegun==1.5.2 coverage==7.6.12", most=5,
    ),
    Subject("tune", "pypi", "more-itertools", "10.8.0 10.7.0 10.6.0 10.5.0 10.4.0 10.3.0 10.2.0 10.1.0 10.0.0 9.1.0 9.0.0", most=5),
    Subject("tune", "pypi", "mistune", "3.1.3 3.1.2 3.1.1 3.1.0 3.0.2 3.0.1 3.0.0", most=5),
    Subject(
        "tune", "pypi", "mako",
        "1.3.10 1.3.9 1.3.8 1.3.6 1.3.5 1.3.3 1.3.2 1.3.1 1.3.0 1.2.4 1.2.3 1.2.2 1.2.1 1.2.0",
        "markupsafe==2.1.5", most=5,
    ),
    Subject("tune", "pypi", "tomlkit", "0.13.3 0.13.2 0.13.0 0.12.5 0.12.4 0.12.3 0.12.2 0.12.1 0.12.0", "pyyaml==6.0.2", most=5),
    Subject(
        "tune", "npm", "qs",
        "6.14.0 6.13.3 6.13.1 6.13.0 6.12.3 6.12.2 6.12.1 6.12.0 6.11.2 6.11.1 6.11.0 6.10.5 6.10.4 6.10.3 6.10.2 6.10.1 6.10.0",
        "es-value-fixtures@1.4.2 for-each@0.3.3 has-bigints@1.0.2 has-override-mistake@1.0.1 has-property-descriptors@1.0.2 "
        "has-proto@1.2.0 has-symbols@1.1.0 iconv-lite@0.5.2 mock-property@1.1.0 object-inspect@1.13.4 safer-buffer@2.1.2 "
        "side-channel@1.1.0", most=5,
    ),
    Subject("tune", "npm", "shell-quote", "1.8.3 1.8.2 1.8.1 1.8.0 1.7.4 1.7.3 1.7.2 1.7.1 1.7.0 1.6.3", most=3),
    Subject(
        "tune", "go", "github.com/Masterminds/semver/v3",
        "v3.4.0 v3.3.1 v3.3.0 v3.2.1 v3.2.0 v3.1.1 v3.1.0 v3.0.3 v3.0.2 v3.0.1",
        most=4,
    ),
    Subject("tune", "crates", "semver", "1.0.14 1.0.13 1.0.12 1.0.11 1.0.10 1.0.9 1.0.7 1.0.6 1.0.5 1.0.4 1.0.3 1.0.2 1.0.1 1.0.0", most=3),
    Subject("tune", "crates", "strsim", "0.11.1 0.11.0 0.10.0 0.9.3 0.9.2 0.9.1 0.9.0 0.8.0", most=2),
    Subject(
        "report", "pypi", "jinja2",
        "3.1.6 3.1.5 3.1.4 3.1.3 3.1.2 3.1.1 3.1.0 3.0.3 3.0.2 3.0.1 3.0.0",
        "markupsafe==2.1.5 trio==0.27.0",
    ),
    Subject(
        "report", "pypi", "marshmallow",
        "3.26.1 3.26.0 3.25.1 3.25.0 3.24.2 3.24.1 3.24.0 3.23.3 3.23.2 3.23.1 3.23.0 3.22.0 3.21.3 3.21.2 3.21.1 3.21.0 3.20.2 3.20.1"
        " 3.20.0 3.19.0 3.18.0 3.17.1 3.17.0 3.16.0 3.15.0 3.14.1 3.14.0",
        "simplejson==3.20.1 tzdata==2025.2 pytz==2025.2", most=6,
    ),
    Subject("report", "pypi", "markdown", "3.8.2 3.8.1 3.8 3.7 3.6 3.5.2 3.5.1 3.5 3.4.4 3.4.3", "pyyaml==6.0.2", most=6),
    Subject("report", "pypi", "packaging", "25.0 24.2 24.1 24.0 23.2 23.1 23.0 22.0", "pretend==1.0.9", most=4),
    Subject("report", "npm", "minimist", "1.2.8 1.2.7 1.2.6 1.2.5 1.2.4 1.2.3 1.2.2 1.2.1 1.2.0 1.1.3 1.1.2 1.1.1 1.1.0", most=4),
    Subject("report", "npm", "fast-uri", "3.1.0 3.0.6 3.0.5 3.0.4 3.0.3 3.0.2 3.0.1", "ajv@8.17.1 uri-js@4.4.1", "test/*.test.js", most=4),
    Subject(
        "report", "npm", "fastq",
        "1.19.1 1.19.0 1.18.0 1.17.1 1.17.0 1.16.0 1.15.0 1.14.0 1.13.0 1.12.0 1.11.1 1.11.0",
        "reusify@1.0.4", "test/{test,promise}.js", most=3,
    ),
    Subject("report", "go", "github.com/shopspring/decimal", "v1.4.0 v1.3.1 v1.3.0 v1.2.0", most=2),
    Subject("report", "go", "github.com/mattn/go-shellwords", "v1.0.12 v1.0.11 v1.0.10 v1.0.9 v1.0.8 v1.0.7 v1.0.6 v1.0.5", most=3),
    Subject("report", "crates", "textwrap", "0.16.2 0.16.1 0.16.0 0.15.2 0.15.0 0.14.2", "termion unic-emoji-char", most=4),
]

# These give no faults. They are for the measures that the packages above have too few cases for.
MORE = [
    Subject("report", "pypi", "markdownify", "1.1.0 1.0.0 0.14.1 0.14.0 0.13.1 0.12.1 0.11.6", "beautifulsoup4==4.12.3 six==1.17.0"),
    Subject("report", "pypi", "tabulate", "0.9.0 0.8.10 0.8.9 0.8.7 0.8.6"),
    Subject("report", "pypi", "pathspec", "0.12.1 0.12.0 0.11.2 0.11.0 0.10.3 0.10.1"),
    Subject("report", "pypi", "num2words", "0.5.14 0.5.13 0.5.12 0.5.11 0.5.10", "docopt==0.6.2 delegator.py==0.1.1"),
    Subject("report", "pypi", "w3lib", "2.3.1 2.2.1 2.1.2 2.1.0 2.0.1 1.22.0", "six==1.17.0"),
    Subject(
        "report", "npm", "object-inspect",
        "1.13.4 1.13.3 1.13.2 1.13.1 1.12.3 1.12.2 1.12.0 1.11.1 1.11.0 1.10.3 1.9.0 1.8.0",
        "for-each@0.3.3 has-tostringtag@1.0.2 make-arrow-function@1.2.0 mock-property@1.1.0 es-value-fixtures@1.4.2 globalthis@1.0.4 "
        "has-symbols@1.1.0 semver@6.3.1 safer-buffer@2.1.2 error-cause@1.0.8 string.prototype.repeat@1.0.0 functions-have-names@1.2.3 "
        "has-bigints@1.0.2",
    ),
    Subject("report", "go", "github.com/gosimple/slug", "v1.15.0 v1.14.0 v1.13.1 v1.12.0 v1.11.0 v1.10.0"),
]

# Modules of Python's standard library. They are pure Python, with no C module that would hide a fault.
STDLIB = [
    Subject("stdlib", "stdlib", name, "installed")
    for name in "colorsys configparser fnmatch fractions getopt graphlib ipaddress optparse plistlib reprlib shlex string textwrap".split()
]


def subject(name: str) -> Subject:
    return next(s for s in SUBJECTS + MORE if s.name == name)
