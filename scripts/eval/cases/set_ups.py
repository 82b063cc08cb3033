"""Real packages whose code is right, on a machine that lacks something."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from cases.subjects import Subject, subject

SITE = ".venv/lib/*/site-packages/"
PORT = "{port}"  # one on which nothing listens


@dataclass(frozen=True)
class SetUp:
    half: str
    subject: Subject
    lacks: str  # the message must have this
    without: list[str] = field(default_factory=list)  # globs of what is deleted
    env: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.subject.name.split('/')[-1]}-{self.lacks.strip('{}').replace(' ', '-')}"

    def break_in(self, root: Path) -> None:
        for path in [path for pattern in self.without for path in root.glob(pattern)]:
            shutil.rmtree(path) if path.is_dir() else os.unlink(path)


def pypi(name: str, version: str, needs: str = "") -> Subject:
    return Subject("report", "pypi", name, version, needs)


def go(name: str, version: str) -> Subject:
    return Subject("report", "go", name, version)


COOKIECUTTER = "binaryornot==0.4.4 jinja2==3.1.6 click==8.1.8 pyyaml==6.0.2 python-slugify==8.0.4 requests==2.32.3 arrow==1.3.0 rich==13.9.4 freezegun==1.5.2"
POSTGRES = {"PGHOST": "127.0.0.1", "PGPORT": PORT}
SET_UPS = [
    SetUp("tune", subject("humanize"), "freezegun", [SITE + "freezegun*"]),
    SetUp("tune", subject("humanize"), "_version", ["src/humanize/_version.py"]),
    SetUp("tune", subject("mako"), "markupsafe", [SITE + "[Mm]arkup[Ss]afe*"]),
    SetUp("tune", subject("tomlkit"), "yaml", [SITE + "*[yY][aA][mM][lL]*"]),
    SetUp("tune", subject("click"), "click", [SITE + "click*"]),
    SetUp("tune", subject("sqlparse"), "pytest", [SITE + "*pytest*"]),
    SetUp("tune", subject("qs"), "npm", ["node_modules"]),
    SetUp("tune", subject("qs"), "side-channel", ["node_modules/side-channel"]),
    SetUp("tune", pypi("cookiecutter", "2.6.0", COOKIECUTTER + " pytest-mock==3.14.1"), "pytest-cov"),
    SetUp("tune", pypi("python-dotenv", "1.0.1", "click==8.1.8"), "sh"),
    SetUp("tune", go("github.com/lib/pq", "v1.10.9"), PORT, env=POSTGRES),
    SetUp("tune", go("github.com/google/go-querystring", "v1.1.0"), "go-cmp", ["go.sum"]),
    SetUp("report", subject("jinja2"), "markupsafe", [SITE + "[Mm]arkup[Ss]afe*"]),
    SetUp("report", subject("jinja2"), "trio", [SITE + "trio*"]),
    SetUp("report", subject("marshmallow"), "simplejson", [SITE + "simplejson*"]),
    SetUp("report", subject("marshmallow"), "marshmallow", [SITE + "marshmallow*"]),
    SetUp("report", pypi("markdownify", "0.12.1", subject("markdownify").needs), "beautifulsoup4", [SITE + "bs4", SITE + "beautifulsoup4*"]),
    SetUp("report", subject("fast-uri"), "ajv", ["node_modules/ajv"]),
    SetUp("report", subject("fastq"), "reusify", ["node_modules/reusify"]),
    SetUp("report", subject("minimist"), "npm", ["node_modules"]),
    SetUp("report", subject("github.com/gosimple/slug"), "unidecode", ["go.sum"]),
    SetUp("report", pypi("pydot", "3.0.4", "pyparsing==3.2.3 chardet==5.2.0 parameterized==0.9.0"), "dot"),
    SetUp("report", pypi("pg8000", "1.31.2", "scramp==1.4.5 python-dateutil==2.9.0.post0 pytest-mock==3.14.1 pytz==2025.2"), PORT, env=POSTGRES),
    SetUp("report", pypi("django-model-utils", "5.0.0", "django==5.2.7 time-machine==2.16.0"), "django"),
    SetUp("report", pypi("wrapt", "1.17.2"), "pytest", [SITE + "*pytest*"]),
    SetUp("report", pypi("ciso8601", "2.3.2", "pytz==2025.2"), "ciso8601"),
    SetUp("report", go("github.com/gorilla/securecookie", "v1.1.2"), "gofuzz", ["go.sum"]),
]
