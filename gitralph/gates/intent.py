"""What a task's own words ask for, where that is work that no test can prove."""

import re
from typing import Literal

from gitralph.gates.diff import Diff
from gitralph.gates.files import is_code
from gitralph.tasks import Task

Kind = Literal["docs", "tests", "refactor", "tidy", "dependency", "version", "chore", "check"]

_TAGS: dict[str, Kind] = {
    "DOC": "docs",
    "DOCS": "docs",
    "RED": "tests",
    "TEST": "tests",
    "TESTS": "tests",
    "REFACTOR": "refactor",
    "YELLOW": "tidy",
    "STYLE": "tidy",
    "DEPS": "dependency",
    "CHORE": "chore",
    "CI": "chore",
    "SETUP": "chore",
    "VERIFY": "check",
}
_WRITE = r"(?:add|write|create|update|improve|extend|expand|fix|correct|revise|rewrite|complete|finish)"
_FEW_WORDS = r"(?:(?!(?:with|to|that|for|in|from|of|so|as|plus)\b)[^\s,]+ ){0,4}"
_ENDS = r"(?:$|[:,(]| (?:[(-]|(?:for|of|to|that|in|on|with|about|around|which|section|files?|\w+ing)\b))"
_DOCS = (
    r"(?:readme|docs|documentation|change ?log|docstrings?|jsdoc|(?:code|doc) comments|guide|\S+\.(?:md|rst))"
)
_PASSING = r"\b(?:pass(?:es|ing)?|green|still|tests?|suite|builds?|lint\w*|works?|ci|checks)\b"
_WORDING: dict[Kind, str] = {
    "docs": rf"(?:document|describe|explain)\b(?! (?:upload|stor|model|view|edit|pars|class))|{_DOCS}(?: updates?)?{_ENDS}"
    rf"|{_WRITE} {_FEW_WORDS}(?:{_DOCS}(?:\.\w+)?|typos?){_ENDS}"
    rf"|(?:add|mention|note|list|record) (?!.*\b(?:as|described|specified|listed)\b).* (?:in|to) (?:the )?{_DOCS}\S*$",
    "tests": rf"(?:{_WRITE} )?(?<![\w-]){_FEW_WORDS.replace('plus', 'plus|run|make|get|pass|implement|build')}"
    rf"(?:tests|test cases?|test suite|(?:test )?coverage){_ENDS}|{_WRITE} {_FEW_WORDS}(?:test|fixtures?){_ENDS}"
    r"|(?:(?:unit|integration|contract|e2e|regression|failing) )?test\b(?! (?:runner|mode|command))|cover .* tests?$",
    "refactor": r"(?:refactor|rename|restructure|reorgani[sz]e|simplify|de-?duplicate|inline|modulari[sz]e)\b"
    r"|(?:move|extract|split|merge|consolidate) .*(?:\w\.[a-z]{1,3}\b|/|\(\)|`|\b(?:module|helper|function|class|file"
    r"|package|folder|directory|method|constant|component|test)s?\b)"
    r"|(?:remove|delete|drop) (?:the )?(?:unused|dead|duplicated?|obsolete)\b|add (?:\w+ )?type (?:hint|annotation)",
    "tidy": r"(?:tidy|clean ?up|code clean ?up|reformat|lint)\b|format (?:the |all )?(?:code|source|files)"
    r"|fix (?:\w+ ){0,2}(?:lint|formatting|style|warnings)",
    "dependency": r"(?:bump|upgrade|downgrade|pin|unpin|install)\b|update \S+ (?:from \S+ )?to (?:v?\d|latest)"
    r"|(?:add|update|remove|drop|declare) .*\b(?:dependenc(?:y|ies)(?! inject| graph)|requirements\.txt|lock ?file)",
    "version": r"(?:bump|update|set|raise) (?:\w+ ){0,3}version\b",
    "chore": r"(?:set ?up|configure|initiali[sz]e|init|scaffold|bootstrap)\b"
    rf"|{_WRITE} {_FEW_WORDS}(?:(?:project|directory|folder|package) (?:structure|layout|skeleton)|skeleton|project"
    rf"|scaffold\w*|ci(?: \w+)?|workflow|licen[cs]e|\.\w[\w.]*|dockerfile|makefile|package\.json|\S+\.toml){_ENDS}",
    "check": rf"(?:verify|confirm)\b(?!.*\b(?:with|using|before|when|on|against)\b)|(?:verify|confirm|check) (?:that|whether)\b"
    rf"|(?:verify|confirm|check|ensure|make sure|validate|(?:re-?)?run)\b.*{_PASSING}|(?:quality |final )?checkpoint\b",
}
_NEXT_CLAUSE = re.compile(
    r"(?:,? and(?: then)?|,? then|;) (?=(?:add|implement|create|build|make|fix|support|write|update|document|remove"
    r"|refactor|rename|verify|handle|return|change)\b)"
)
_FOLLOWS_FROM_IT = re.compile(
    r"(?:update|fix) (?:\w+ ){0,2}(?:callers?|imports?|references|usages?|uses|call sites)\b"
)
_LABEL = re.compile(r"^(?:\[[^\]]*\]\s*|[a-z]{0,4}-?\d[\w.]*[:.)]?\s+)*")


def is_check_only(task: Task) -> bool:
    """A `[VERIFY]` task with a command, which needs no agent if that command passes."""
    return "VERIFY" in _tags(task) and task.verify is not None


def _tags(task: Task | None) -> set[str]:
    return {tag.upper() for tag in task.tags} if task else set()


class Intent:
    """`kinds` is empty unless every clause of the title asks for such work."""

    def __init__(self, task: Task | None, asked: str = "") -> None:
        title = task.summary if task else asked.strip().partition("\n")[0]
        self.is_red = "RED" in _tags(task)
        tagged = {_TAGS[tag] for tag in _tags(task) if tag in _TAGS}
        self.kinds: set[Kind] = tagged or _kinds_in(title)


def _kinds_in(title: str) -> set[Kind]:
    text = _LABEL.sub("", " ".join(title[:400].lower().replace("**", "").split())).rstrip(".")
    if (prefix := re.match(r"(\w+)(?:\([^)]*\))?:", text)) and prefix[1].upper() in _TAGS:
        return {_TAGS[prefix[1].upper()]}
    kinds: set[Kind] = set()
    for number, clause in enumerate(_NEXT_CLAUSE.split(text)):
        versions = clause, clause.replace("`", "")
        found = {kind for kind, words in _WORDING.items() if any(re.match(words, one) for one in versions)}
        if not found and not (number and _FOLLOWS_FROM_IT.match(clause)):
            return set()
        kinds |= found
    return kinds


def fits(kinds: set[Kind], diff: Diff, *, has_new_checks: bool, has_tests: bool) -> bool:
    """Whether the change is the kind that was asked for, and nothing else."""
    code = [path for path in diff.behaviour if is_code(path)]
    prose = bool(diff.docs) or len(diff.behaviour) < len(diff.source)
    done: dict[Kind, bool] = {
        "docs": prose and not diff.behaviour,
        "tests": has_new_checks and not diff.behaviour,
        "refactor": bool(diff.behaviour or diff.tests),
        "tidy": not diff.is_empty,
        "dependency": bool(diff.manifests),
        "version": bool(diff.manifests or diff.behaviour),
        "chore": not diff.is_empty and (not code or not has_tests or all("config" in path for path in code)),
        "check": not diff.behaviour,
    }
    # A check that comes with other work does not excuse that work.
    return any(done[kind] for kind in (kinds - {"check"} or kinds))
