"""Brings the lessons in line with their programs, from inside gdb. docs/lessons.md has the format.

For each step it runs the program to the step's stop, saves the stack, and rewrites the value in
every {value|expression}. The answer and the explanation are worked out after the step's edit has
been made to the running program, so they are what gdb says, never what Unwind Explorer says.
"""

import json
import re
from pathlib import Path

from elf import found
from facts import Hex, Run

SITE = Path("../site")
FACT = re.compile(r"\{([^{}|\n]*)\|([^{}\n]+)\}")
FIELD = re.compile(r"^([a-z]+): (.*)$", re.M)
LISTING = re.compile(r"^``` (.+)\n((?:.*\n)*?)```$", re.M)
FACT_OR_LISTING = re.compile(f"{LISTING.pattern}|{FACT.pattern}", re.M)
# Digits that claim nothing about a program: in names, versions, frame numbers and "PC−1".
NOT_A_CLAIM = re.compile(r"x86-64|PC−1|[Ff]rames? \d|#\d|\d\.\d\d|-O\d|[A-Za-z_]\w*(?![\w])|\]\([^)]*\)")


def main() -> None:
    for old in (SITE / "stacks").glob("*.json"):
        old.unlink()
    for lesson in re.findall(r"^## ([\w-]+):", (SITE / "index.md").read_text(), re.M):
        path = SITE / f"{lesson}.md"
        head, *steps = re.split(r"^(?=## )", path.read_text(), flags=re.M)
        path.write_text(head + "".join(recorded(lesson, head, step) for step in steps))


def recorded(lesson: str, head: str, step: str) -> str:
    """The step's text with its facts filled in. One that stops no program has none."""
    slug = lesson + "." + found(r"^## ([\w-]+):", step)[1]
    header, body = step.split("\n\n", 1)
    before, mark, why = body.partition("### Why\n")
    fields = dict(FIELD.findall(head) + FIELD.findall(header))
    if "stop" not in fields:
        return step
    try:
        with Run(SITE / "programs" / fields["program"], found(FACT, fields["stop"])[2]) as run:
            if "example" not in fields:
                save_stack(slug, run, fields)
            for edit in re.findall(r"(?m)^edit: (.*)$", header):
                run.plan(shown(filled(edit, run)))
            header, before = filled(header, run, but=fields.get("answer")), filled(before, run)
            run.edit()
            answer, why = filled(fields.get("answer", ""), run), filled(why, run)
        header = re.sub(r"(?m)^answer: .*$", lambda _: f"answer: {answer}", header)
        check(before, why, shown(answer))
    except Exception as error:
        raise RuntimeError(f"{slug}: {error!r}") from error
    return f"{header}\n\n{before}{mark}{why}"


def filled(text: str, run: Run, but: str | None = None) -> str:
    def fill(match: re.Match[str]) -> str:
        if match[1]:
            return f"``` {match[1]}\n{run.evaluate(match[1])}\n```"
        return match[0] if but and match[0] in but else f"{{{run.evaluate(match[4])}|{match[4]}}}"

    return FACT_OR_LISTING.sub(fill, text)


def shown(text: str) -> str:
    return FACT.sub(r"\1", text)


def check(before: str, why: str, answer: str) -> None:
    prose = NOT_A_CLAIM.sub("", re.sub(r"(?m) => .*$", "", FACT_OR_LISTING.sub("", before + why)))
    if bare := re.search(r".{0,30}\d.{0,30}", prose):
        raise ValueError(f"a number that does not come from the program: {bare[0]}")
    if question := re.search(r"### Predict\n(.*?)### Try", before, re.S):
        values = [line.split(" => ")[-1] for line in re.findall(r"(?m)^- (.*)$", shown(question[1]))]
        if values.count(answer) != 1:
            raise ValueError(f"the answer, {answer}, is not exactly one of {values}")


def save_stack(slug: str, run: Run, fields: dict[str, str]) -> None:
    sp = run.sp()
    words = [str(run.word(address)) for address in range(sp, run.stack_end, run.cpu.word)]
    registers = {name: str(run.reg(name)) for name in run.cpu.registers}
    scenario = {
        "version": 1,
        "registers": {"pc": str(Hex(run.pc())), **registers},
        "memory": [{"address": str(sp), "words": words}],
        "method": fields.get("method", "auto"),
        "watches": [watch for watch in fields.get("watches", "").split("; ") if watch],
    }
    if "throw" in fields:
        scenario["throw"] = fields["throw"]
    (SITE / "stacks" / f"{slug}.json").write_text(json.dumps(scenario) + "\n")
