"""What each engine made of each case: kept as files, and printed as a table."""

import json
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean

from cases.case import KINDS, Case
from cases.judge import Grade
from files import read, write_json
from terminal import print_header, print_row


@dataclass
class Score:
    case: Case
    engine: str
    grade: Grade
    note: str = ""
    model: str = ""
    limit: float = 0  # the seconds that the engine had
    interrupted: bool = False
    seconds: float = 0
    calls: int = 0
    replayed: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens

    def __str__(self) -> str:
        notes = "; ".join(filter(None, ["interrupted" if self.interrupted else "", self.note]))
        cost = f"{self.calls:2} calls ({self.replayed} cached) {self.tokens:6} tokens {self.seconds:6.1f} s"
        return f"{self.case.name:48} {self.case.kind:13} {self.engine:11} {self.grade:14} {cost}  {notes}"

    def keep(self, results: Path) -> None:
        fields = asdict(self)
        del fields["case"]
        write_json(results / f"{self.case.name}.{self.engine}.json", fields)


def kept_score(results: Path, case: Case, engine: str) -> Score | None:
    file = results / f"{case.name}.{engine}.json"
    return Score(case, **json.loads(read(file))) if file.exists() else None


def print_table(engines: list[str], scores: list[Score], selected: int) -> None:
    print()
    print_header("engine", "kind", "cases", *Grade, "calls", "tokens", "seconds")
    for engine in engines:
        own = [score for score in scores if score.engine == engine]
        for kind in KINDS:
            print_group(engine, kind, [score for score in own if score.case.kind == kind])
        one_token = [score for score in own if score.case.single_token]
        if any(score.case.kind != "single-token" for score in one_token):
            print_group(engine, "any kind, one token", one_token)
        print_group(engine, "**all**", own)
    print(f"\n{len(scores) // len(engines)} of {selected} selected cases ran. Calls, tokens and seconds are means for one case.")
    if any(score.case.kind == "wrong-test" for score in scores):
        print("For a wrong test, right means saying so, and a patch that satisfies it is merely passing.")
    if any(score.case.fault for score in scores):
        print("For an injected fault, right means that the original text is restored: an equivalent repair counts as merely passing.")
    if any(score.case.real for score in scores):
        print("For a real fault, right means that held-back tests pass or, where there are none, that the code is the maintainers'.")


def print_group(engine: str, title: str, scores: list[Score]) -> None:
    if not scores:
        return
    grades = Counter(score.grade for score in scores)
    calls = mean(score.calls for score in scores)
    tokens = mean(score.tokens for score in scores)
    seconds = mean(score.seconds for score in scores)
    print_row(engine, title, len(scores), *(grades[grade] for grade in Grade), f"{calls:.1f}", f"{tokens:.0f}", f"{seconds:.1f}")
