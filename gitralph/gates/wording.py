"""The kind of work that an English task title names.

A miss costs a turn of the referee, and a false match lets unproved work pass, so these lean to missing.
"""

import re
from typing import Literal

Kind = Literal["docs", "tests", "fixtures", "refactor", "tidy", "dependency", "version", "chore", "check"]

TAGS: dict[str, Kind] = {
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
_WRITE = r"(add|write|create|update|improve|extend|expand|fix|correct|revise|rewrite|complete|finish)"
_FEW_WORDS = r"((?!(with|and|to|that|for|in|from|of|so|as|plus)\b)[^\s,]+ ){0,4}"
_WRITE_SOME = f"{_WRITE} {_FEW_WORDS}"
# A noun is the object only if no other noun follows: "add a test" but not "add a test mode".
_ENDS = r"($|[:,(]| [(-]| (for|of|to|that|in|on|with|about|around|which|section|entry|files?|\w+ing)\b)"
_DOCS = r"(readme|docs|documentation|change ?log|docstrings?|jsdoc|(code|doc) comments|guide|\S+\.(md|rst))"
_CODE_UNIT = r"(module|helper|function|class|file|package|folder|directory|method|constant|component|test)s?"
_TOOLING = (
    r"(project|repo|repository|structure|skeleton|layout|tooling|lint\w*|formatt\w+|ci|build|package|module"
    r"|workspace|docker\w*|eslint|prettier|typescript|ruff|mypy|pytest|vitest|jest|test\w*)"
)
_PASSING = r"(pass(es|ing)?|green|still|tests?|suite|builds?|lint\w*|works?|ci|checks)"

_WORDING: dict[Kind, tuple[str, ...]] = {
    "docs": (
        r"(document|describe|explain) (?!upload|stor|model|view|edit|pars|class|search|command)",
        rf"{_DOCS}( updates?)?{_ENDS}",
        rf"{_WRITE_SOME}({_DOCS}|typos?){_ENDS}",
        rf"(add|mention|note|list|record) (?!.*\b(as|described|specified|listed)\b).* (in|to) (the )?{_DOCS}$",
    ),
    "tests": (
        rf"(add|write|create|extend|expand|improve|increase) {_FEW_WORDS}(tests?|test cases?|test suite){_ENDS}",
        rf"(add|extend|expand|improve|increase) (the )?test coverage{_ENDS}",
        r"(unit|integration|contract|e2e|end-to-end|regression|failing) tests?\b(?! (runner|mode|command))",
        r"tests? (?!runner|mode|command)",
        r"cover .* tests?$",
    ),
    "fixtures": (rf"{_WRITE_SOME}(fixtures?|test helpers?|conftest\.py){_ENDS}",),
    "refactor": (
        r"(refactor|rename|restructure|reorgani[sz]e|simplify|de-?duplicate|inline|modulari[sz]e)\b",
        rf"(move|extract|split|merge|consolidate) .*(\w\.[a-z]{{1,3}}\b|/|\(\)|`|\b{_CODE_UNIT}\b)",
        r"(remove|delete|drop) (the )?(unused|dead|duplicated?|obsolete)\b",
        r"add (\w+ )?type (hint|annotation)",
    ),
    "tidy": (
        r"(tidy|reformat|lint|code clean ?up)\b",
        rf"(clean ?up|format) ((the|all|unused) )?(code\w*|source|imports|\S+\.\w+|(\w+ )?{_CODE_UNIT})$",
        r"fix (\w+ ){0,2}(lint\w*|(compiler|code style|deprecation) \w+)",
    ),
    "dependency": (
        r"(bump|upgrade|downgrade|pin|unpin|install)\b",
        r"update \S+ (from \S+ )?to (v?\d|latest)",
        r"(add|update|remove|drop|declare) .*\b(dependenc(y|ies)(?! inject| graph)|requirements\.txt|lock ?file)",
    ),
    "version": (rf"(bump|update|set|raise) (\w+ ){{0,3}}version( number)?{_ENDS}",),
    "chore": (
        r"(scaffold|bootstrap)\b",
        rf"(set ?up|configure|initiali[sz]e|init)\b.*\b{_TOOLING}\b",
        rf"(create|add) {_FEW_WORDS}((project|directory|folder|package) (structure|layout)|skeleton){_ENDS}",
        rf"{_WRITE_SOME}(ci( \w+)?|licen[cs]e|\.\w[\w.]*|dockerfile|makefile|package\.json|\S+\.toml){_ENDS}",
    ),
    "check": (
        r"(verify|confirm)\b(?!.*\b(with|using|before|when|on|against)\b)",
        r"(verify|confirm|check) (that|whether)\b",
        rf"(verify|confirm|check|ensure|make sure|validate|(re-?)?run)\b.*\b{_PASSING}\b",
        r"(quality |final )?checkpoint($|:)",
    ),
}
_NEXT_CLAUSE = re.compile(
    r"(?:,? and(?: then)?|,? then|;) (?=(?:add|implement|create|build|make|fix|support|write|update|document"
    r"|remove|refactor|rename|verify|handle|return|change)\b)"
)
_FOLLOWS_FROM_IT = re.compile(
    r"(update|fix) (\w+ ){0,2}(caller|import|reference|usage|use|call site|test)s?\b"
)
_LABEL = re.compile(r"^(\[[^\]]*\]\s*|[a-z]{0,4}-?\d[\w.]*[:.)]?\s+)*")


def kinds_in(title: str) -> set[Kind]:
    """Empty unless every clause asks for such work: "add X and document it" is a feature."""
    text = _LABEL.sub("", " ".join(title[:400].lower().replace("**", "").split())).rstrip(".")
    prefix = re.match(r"(\w+)(\([^)]*\))?:", text)
    if prefix and prefix[1].upper() in TAGS:
        return {TAGS[prefix[1].upper()]}
    kinds: set[Kind] = set()
    for number, clause in enumerate(_NEXT_CLAUSE.split(text)):
        spellings = clause, clause.replace("`", "")
        found = {
            kind
            for kind, patterns in _WORDING.items()
            if any(re.match(pattern, one) for pattern in patterns for one in spellings)
        }
        if not found and not (number and _FOLLOWS_FROM_IT.match(clause)):
            return set()
        kinds |= found
    return kinds
