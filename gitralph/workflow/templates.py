"""Jinja for prompts, paths and conditions. An undefined name is an error, and values stay text."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined, Template, TemplateError, TemplateNotFound, meta
from jinja2.sandbox import SandboxedEnvironment

from gitralph.errors import RalphError
from gitralph.resources import PROJECT_FOLDER, TEMPLATES
from gitralph.text import fenced, head, one_line, slug, tail

Values = Mapping[str, Any]
_FAULTS = (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError)  # of a template's author


def _environment(*folders: Path) -> SandboxedEnvironment:
    environment = SandboxedEnvironment(
        loader=FileSystemLoader(folders, encoding="utf-8-sig"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        head=head, tail=tail, one_line=one_line, slug=slug, fenced=lambda text: fenced(text.strip())
    )
    return environment


_INLINE = _environment()


@cache
def _inline(source: str) -> Template:
    return _INLINE.from_string(source)


def _require_defined(source: str, values: Values) -> None:
    """Rendering finds an undefined name only on the branches that it takes."""
    if unknown := meta.find_undeclared_variables(_INLINE.parse(source)) - set(values):
        raise TemplateError(f"{min(unknown)!r} is undefined")


def fill(source: str, values: Values, *, check: bool = False) -> str:
    try:
        if check:
            _require_defined(source, values)
        return _inline(source).render(values)
    except _FAULTS as error:
        raise RalphError(f"The template {source!r} is broken: {error}", "Correct it and try again.") from None


def evaluate(condition: str, values: Values, *, check: bool = False) -> bool:
    return fill(f"{{% if {condition} %}}yes{{% endif %}}", values, check=check) == "yes"


class Prompts:
    """The project's own prompts, over the built-in ones."""

    def __init__(self, checkout: Path) -> None:
        self._own = checkout / PROJECT_FOLDER / "prompts"
        self._environment = _environment(self._own, TEMPLATES / "prompts")

    def render(self, name: str, values: Values, *, check: bool = False) -> str:
        file = f"{name}.md"
        place = self._own / file if (self._own / file).exists() else file
        try:
            if check and isinstance(place, Path):  # the built-in ones are checked by our tests
                _require_defined(place.read_text(encoding="utf-8-sig"), values)
            return self._environment.get_template(file).render(values).strip()
        except TemplateNotFound as error:
            hint = f"Write {PROJECT_FOLDER}/prompts/{error.name}, or name another prompt."
            raise RalphError(f"There is no prompt {error.name}.", hint) from None
        except _FAULTS as error:
            hint = f"A prompt may use: {', '.join(sorted(values))}."
            raise RalphError(f"The prompt {place} is broken: {error}", hint) from None
