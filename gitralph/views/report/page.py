"""Filling in the report's template. Every value is escaped, and the page may load and send nothing."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from gitralph import __version__
from gitralph.resources import TEMPLATES
from gitralph.session import messages
from gitralph.session.messages import finding_line
from gitralph.text import count, dollars, duration, one_line, printable
from gitralph.views import status
from gitralph.views.report import charts, content
from gitralph.views.style import colour_of
from gitralph.workflow.standing import Standing

_FOLDER = TEMPLATES / "report"


def render(standing: Standing) -> Iterator[str]:
    summary = status.load(standing.session.address)
    iterations = list(content.iterations(standing))
    by_number = {iteration.record.number: iteration for iteration in iterations}
    line = charts.timeline([iteration.record for iteration in iterations])
    style, script = ((_FOLDER / name).read_text(encoding="utf-8") for name in ("report.css", "report.js"))
    template = _environment().get_template("report.html")
    return template.generate(
        version=__version__,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
        style=Markup(style),
        script=Markup(script),
        state=standing.session.state,
        status=summary,
        tally=status.tally(summary),
        grades=Counter(task["proof"] for task in summary["tasks"] if task["proof"]),
        tries=Counter(iteration.record.task for iteration in iterations),
        iterations=iterations,
        flagged=[by_number[record.number] for record in standing.progress.flagged],
        artifacts=content.documents(standing),
        timeline=line,
        cost=charts.curves(line, cost=lambda spend: spend.cost_usd),
        tokens=charts.curves(
            line,
            input=lambda spend: spend.input_tokens,
            cached=lambda spend: spend.cached_tokens,
            output=lambda spend: spend.output_tokens,
        ),
    )


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _short(number: float) -> str:
    for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:.1f}{unit}"
    return f"{number:.0f}"


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    # A document gets its layout, but no HTML, image or link of its own.
    markdown = MarkdownIt("js-default").disable(["image", "link", "autolink", "reference"])
    for cell in ("th", "td"):  # the policy forbids the inline style that aligns a column
        markdown.add_render_rule(f"{cell}_open", lambda _, tokens, at, *rest: f"<{tokens[at].tag}>")
    environment.filters.update(
        counted=count,
        dollars=dollars,
        duration=duration,
        one_line=one_line,
        short=_short,
        colour=lambda word: colour_of(word) or "grey",
        label=messages.label,
        headline=messages.headline,
        gate_line=messages.gate_line,
        finding_line=finding_line,
        markdown=lambda text: Markup(markdown.render(printable(text))),
        date=lambda seconds: datetime.fromtimestamp(seconds).astimezone().strftime("%Y-%m-%d %H:%M %Z"),
    )
    return environment
