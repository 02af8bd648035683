"""What `doctor` found: as lines for the user, and with all that is theirs taken out, for a bug ticket."""

import json
import platform
import re
import textwrap
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

import click

from gitralph import __version__
from gitralph.config import Settings
from gitralph.process import Secrets
from gitralph.resources import user_config_folder, user_state_folder
from gitralph.runner.health import Check, Examination
from gitralph.session.address import Address
from gitralph.text import count, printable

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}
_INDENT = " " * 16
_NAMED_SETTINGS = ("engine", "model", "effort", "finish", "unit")  # other text may be a command or a path


def lines(check: Check) -> str:
    mark = click.style(f"{'-' if check.status == 'note' else check.status:<4}", fg=_COLOURS.get(check.status))
    text, detail = printable(check.text), printable(check.detail).strip()
    if check.status == "ok" and detail and "\n" not in detail:
        text, detail = f"{text}: {detail}", ""
    below = [detail and click.style(detail, dim=True), printable(check.remedy)]
    return "\n".join(
        [f"{mark}  {check.topic:<9} {text}", *(textwrap.indent(part, _INDENT) for part in below if part)]
    )


def verdict(checks: Sequence[Check]) -> str:
    failures, warnings = (sum(check.status == status for check in checks) for status in ("fail", "warn"))
    found = [count(number, noun) for number, noun in ((failures, "problem"), (warnings, "warning")) if number]
    return f"Found {' and '.join(found)}." if found else "All is well."


def redacted(checks: Sequence[Check], examination: Examination) -> list[Check]:
    """The checks without secrets, paths, names, commands and output, led by the facts that a ticket needs."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("pygit2", "click", "pydantic", "rich"))
    facts = [
        Check("version", "note", f"git ralph {__version__}, Python {platform.python_version()}, {libraries}"),
        Check("system", "note", f"{platform.system()} {platform.release()} {platform.machine()}"),
        Check("set", "note", _changed(examination.settings) or "nothing"),
    ]
    redact = _redactor(examination)
    return [Check(c.topic, c.status, redact(c.text), redact(c.remedy)) for c in (*facts, *checks)]


def _changed(settings: Settings) -> str:
    return ", ".join(
        f"{key} = {json.dumps(value) if isinstance(value, int | float) or key in _NAMED_SETTINGS else '<set>'}"
        for key, value in settings.model_dump(exclude_defaults=True).items()
    )


def _redactor(examination: Examination) -> Callable[[str], str]:
    secrets, repo = Secrets.from_env(), examination.repo
    places = {
        Path.cwd(): "<here>",
        Path.home(): "~",
        user_config_folder(): "<config>",
        user_state_folder(): "<state>",
    }
    if repo:
        places |= {repo.root: "<checkout>", Address(repo, "any").folder.parent: "<state>/<project>"}
    names = dict.fromkeys(examination.sessions, "<session>")
    names |= {
        str(form): label for path, label in places.items() for form in (path, path.resolve()) if form.name
    }
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w-])(?:{longest_first})(?![\w-])")
    return lambda text: pattern.sub(lambda found: names[found[0]], secrets.redact(text))
