"""The kind of work that an English task title names.

A miss costs a turn of the referee, and a false match lets unproved work pass, so these lean to missing.
Many verbs name a feature as readily as upkeep ("Merge PDF files", "Pin messages"): they count only
when their object is a part of the code, or a package.
"""

import re
from collections.abc import Collection
from typing import Literal

Kind = Literal["docs", "tests", "fixtures", "refactor", "tidy", "dependency", "version", "chore", "check"]

TAGS: dict[str, Kind] = {
    **dict.fromkeys(("DOC", "DOCS", "DOCUMENTATION"), "docs"),
    **dict.fromkeys(("RED", "TEST", "TESTS"), "tests"),
    **dict.fromkeys(("REFACTOR", "REFACTORING"), "refactor"),
    **dict.fromkeys(("YELLOW", "STYLE", "CLEANUP"), "tidy"),
    **dict.fromkeys(("CHORE", "CI", "SETUP"), "chore"),
    "DEPS": "dependency",
    "VERIFY": "check",
}
_WRITE = (
    r"(add|write|create|update|improve|extend|expand|fix|correct|revise|rewrite|complete|finish|draft|refresh"
    r"|polish|clarify|translate)"
)
_FEW_WORDS = r"((?!(with|and|to|that|for|in|from|of|so|as|plus|support)\b)[^\s,]+ ){0,4}"
_WRITE_SOME = f"{_WRITE} {_FEW_WORDS}"
# A noun is the object only if no other noun follows: "add a test" but not "add a test mode".
_ENDS = (
    r"($|[:,(]| [(-]| (for|of|to|that|in|into|on|with|about|around|against|which|where|when|per|first|section"
    r"|entry|files?|\w+ing)\b)"
)
_DOCS = (
    r"(readme|docs|documentation|change ?log|docstrings?|jsdoc|(code|doc|jsdoc|inline) comments|guide|tutorial"
    r"|quick ?start|faq|adr|man page|release notes|(install\w*|usage|setup) (instructions|examples)"
    r"|\S+\.(md|rst))"
)
_TESTS = r"(tests?|test cases?|test suite|specs|(?<!implement )(test )?coverage|\S*(test_\w+|[._](test|spec))\.\w+)"
_CODE = (
    r"(\S*(\w\.[a-z]{1,3}\b|\w/(?!\S)|(src|lib|tests?)/|\w_\w|\(\)|`)\S*|(module|helper|function|method|constant|component|test|import"
    r"|util|handler|variable|parameter|argument)s?|class(es)?|code(base)?|logic|source|package)(?!\w)"
)
_SOME_CODE = rf"{_FEW_WORDS}{_CODE}"
_LINTER = r"(lint\w*|eslint|prettier|ruff|black|flake8|mypy|pyright|tsc|clippy|gofmt|rustfmt|type ?check\w*)"
_TOOLING = (
    rf"({_LINTER}|project|repo|repository|structure|skeleton|layout|tooling|formatt\w+|ci|build|package|module"
    r"|workspace|docker\w*|typescript|pytest|vitest|jest|test\w*|github actions)"
)
_RUNTIME = r"(python|node(\.?js)?|go|rust)"
_CHECKS = rf"({_LINTER}|tests?|suite|build|ci|checks|pytest|vitest|jest|validation|criteria|regressions)"
_ALL_IS_WELL = r"(pass(es)?|(is|are|stays?) (green|passing|clean)|still|no regressions?|nothing)"

# `%` stands for a name that the changed code defines, and `@` for a package whose declaration changed.
_WORDING: dict[Kind, tuple[str, ...]] = {
    "docs": (
        r"document (?!upload|stor(e|age)|viewer|editor|search)",
        rf"(describe|explain) (how|why|what|the|{_CODE}|%)",
        rf"(proofread|reword)\b|(add|improve) comments (to|in) {_FEW_WORDS}({_CODE}|%)",
        rf"{_DOCS}( updates?)?{_ENDS}",
        rf"{_WRITE_SOME}({_DOCS}|typos?|spelling( \w+)?)({_ENDS}| and {_DOCS})",
        rf"(add|write|mention|note|list|record|describe|explain|fix|remove|update|clarify) "
        rf"(?!.*\b(as|described|specified|listed|shown|mentioned)\b).* (in|to|from) (the )?{_DOCS}$",
    ),
    "tests": (
        rf"(add|write|create|implement|backfill|extend|expand|improve|increase) "
        rf"(\w+ and (?=\w+ tests))?{_FEW_WORDS}{_TESTS}{_ENDS}",
        r"(unit|integration|contract|e2e|end-to-end|regression|failing)[ -]tests?\b(?! (runner|mode|command))",
        r"tests? (?!(\w+ )?(runner|mode|command|button)\b)",
        r"(cover|reproduce) .* tests?$",
    ),
    "fixtures": (rf"{_WRITE_SOME}(fixtures?|test helpers?|conftest\.py){_ENDS}",),
    "refactor": (
        r"(refactor(ing)?|restructure|reorgani[sz]e|modulari[sz]e|moderni[sz]e|decouple|factor out|dry up)\b",
        r"(rename|change the name of) (?!an? ).* (to|as|→|->) ",
        rf"(rename|simplify|de-?duplicate|inline|break up|clean ?up) ({_SOME_CODE}|(the )?%{_ENDS})",
        rf"(move|extract|split|merge|consolidate|pull) (.*(?<!\S){_CODE}|(the )?% (in)?to )",
        rf"(remove|delete|drop|eliminate) (the )?(unused|dead|duplicated?|obsolete) ({_SOME_CODE}|%$)",
        r"(reduce|remove|eliminate) (\w+ )?duplication|replace .*(magic numbers|comprehension)",
        r"add (\w+ )?type (hint|annotation)|annotate .* types",
        r"(convert|migrate|port|switch) .*\bto (use )?(typescript|esm|dataclasses|pathlib|f-strings)$",
        r".* (without chang\w+|with no change in|keeping|preserving) (\w+ )?behaviou?r$",
    ),
    "tidy": (
        r"(tidy|reformat|code clean ?up|sort (the )?imports)\b",
        rf"(clean ?up|format|lint) {_SOME_CODE}( with {_LINTER})?$",
        rf"(run|apply) {_LINTER} (on|over|to)\b",
        rf"fix (\w+ ){{0,2}}({_LINTER}|(compiler|code style|deprecation|type) (error|warning|issue)s)\b",
    ),
    "dependency": (
        r"(bump|upgrade|update|downgrade|pin|unpin|install) (\S+ ){0,3}@",
        r"(bump|upgrade|update|downgrade|pin) \S+ (from \S+ )?to (v?\d|(the )?latest)",
        r"(add|update|bump|upgrade|refresh|pin|install|remove|drop|declare) "
        rf".*\b(dependenc(y|ies)|deps|packages|requirements\.txt|lock ?file){_ENDS}",
        r"add @ to (package\.json|\S+\.toml|go\.mod)",
        rf"(require|drop) (support for )?{_RUNTIME} \d",
    ),
    "version": (
        rf"(bump|update|set|raise|increment) (\w+ ){{0,3}}version( number)?{_ENDS}",
        r"(release|prepare( the)?( release)?) (version )?v?\d[\d.]+( release)?$",
    ),
    "chore": (
        r"(scaffold|bootstrap)\b|(project|repo\w*) (set ?up|scaffold\w*|skeleton)$|ignore .*\.gitignore$",
        rf"(set ?up|configure|initiali[sz]e|init)\b.*\b{_TOOLING}\b",
        rf"(create|add) {_FEW_WORDS}((project|directory|folder|package) (structure|layout)|skeleton){_ENDS}",
        r"create (a|the) (new |empty )?(\w+ )?(project|package|crate)$",
        rf"{_WRITE_SOME}((ci|github actions)( \w+)?|{_TOOLING} config\w*|licen[cs]e|\.\w[\w.]*|dockerfile"
        rf"|makefile|(package|tsconfig)\.json|docker-compose\.ya?ml|\S+\.toml){_ENDS}",
    ),
    "check": (
        r"(verify|confirm|(double-)?check) (that|whether)\b",
        r"(verify|confirm) .*\b(is|are|works?|handles?|returns?|exists?|runs|match(es)?)\b",
        rf"(verify|confirm|check|ensure|make sure)\b.*\b{_ALL_IS_WELL}\b",
        rf"(verify|confirm|(re-?)?run) ({_CHECKS} and )?{_FEW_WORDS}{_CHECKS}($|[:,(]| (and|one|again|to)\b)",
        rf"(all )?{_CHECKS} pass(es)?$",
        r"((quality|final) )?checkpoint($|:)|(final|sanity) (check|verification)s?($|:)",
    ),
}
_NEXT_CLAUSE = re.compile(
    r"(?:,? (?:and(?: then)?|then|&)|[;,]) (?=(?:add|implement|create|build|make|fix|support|write|update"
    r"|document|remove|refactor|rename|verify|handle|return|change)\b)"
)
_FOLLOWS_FROM_IT = re.compile(
    r"(update|fix) (\w+ ){0,2}(caller|import|reference|usage|use|call site|test)s?\b"
    r"|fix (any|all|the) (\w+ )?(failure|error|issue|warning)s$"
)
_NEW_BEHAVIOUR = re.compile(r"\bto (support|allow|accept|handle|add|fix|return)\b")
_LABEL = re.compile(
    r"^(\[[^\]]*\]\s*|((task|step|phase|story) )?[a-z]{0,4}-?\d[\w.]*[:.)]?\s+|please |tdd: |[^\w`.\[]+)*"
)


def kinds_in(title: str, defined: Collection[str] = (), packages: Collection[str] = ()) -> set[Kind]:
    """Empty unless every clause asks for such work: "add X and document it" is a feature."""
    text = _LABEL.sub("", " ".join(title[:400].lower().replace("**", "").split())).rstrip(".")
    prefix = re.match(r"(\w+)(?:\(([^)]*)\))?:", text)
    if prefix and prefix[2] in ("deps", "deps-dev"):
        return {"dependency"}
    if prefix and prefix[1].upper() in TAGS:
        return {TAGS[prefix[1].upper()]}
    kinds: set[Kind] = set()
    for number, clause in enumerate(_NEXT_CLAUSE.split(text)):
        plain = clause.replace("`", "")
        spellings = {clause, plain, _marked(plain, defined, "%"), _marked(plain, packages, "@")}
        found = {
            kind
            for kind, patterns in _WORDING.items()
            if any(re.match(pattern, one) for pattern in patterns for one in spellings)
        }
        if _NEW_BEHAVIOUR.search(clause):
            found -= {"refactor", "tidy"}
        if not found and not (number and _FOLLOWS_FROM_IT.match(clause)):
            return set()
        kinds |= found
    return kinds


def _marked(clause: str, names: Collection[str], mark: str) -> str:
    verb, *rest = clause.split(" ")
    return " ".join([verb, *(mark if word in names else word for word in rest)])
