"""The flags that every command which runs agents takes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import click

from gitralph.cli.shared import trust_option

F = TypeVar("F", bound=Callable[..., Any])
ENGINES = ("claude", "codex", "opencode", "gemini")


@dataclass(frozen=True)
class Mode:
    """How a run is shown, as against what it does."""

    verbose: bool = False
    detach: bool = False
    dry_run: bool = False
    as_json: bool = False
    trust: bool = False


def _switch(name: str, help: str) -> Callable[[F], F]:
    return click.option(name, is_flag=True, default=None, help=help)


def _all(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


mode_options = _all(
    click.option("--detach", is_flag=True, help="Run in the background."),
    click.option("--json", "as_json", is_flag=True, help="Print only the status at the end, as JSON."),
    click.option("-v", "--verbose", is_flag=True, help="Show what the agent says and does."),
)
run_options = _all(
    click.option(
        "--engine", type=click.Choice(ENGINES), help="Agent CLI; by default the first that is installed."
    ),
    *(_switch(f"--{engine}", f"Short for --engine {engine}.") for engine in ENGINES),
    click.option("--agent-cmd", metavar="CMD", help="Run this shell command as the agent."),
    click.option("--model", metavar="NAME", help="Model, by the engine's name for it."),
    click.option("--effort", metavar="LEVEL", help="Reasoning effort, such as low, medium or high."),
    click.option("--test-cmd", metavar="CMD", help="The test gate; by default it is detected."),
    click.option(
        "--setup-cmd", metavar="CMD", help="Prepares a worktree; by default the lock file's install."
    ),
    _switch("--no-tests", "Run without a test gate."),
    _switch("--allow-red", "Start although the gates fail; they must pass at the finish."),
    click.option("-j", "--jobs", type=int, metavar="N", help="Agents that work at once.  [1]"),
    _switch("--independent", "Tasks of a plain list may run in any order."),
    click.option(
        "--max-iterations", type=int, metavar="N", help="Per start.  [100, or three times the tasks]"
    ),
    click.option("--max-attempts", type=int, metavar="N", help="At one task, per start.  [3]"),
    click.option("--max-failures", type=int, metavar="N", help="Failed iterations in a row.  [10]"),
    click.option(
        "--max-cost", type=float, metavar="USD", help="For the whole session, or one run of an epic."
    ),
    click.option("--max-time", metavar="TIME", help="For this start, such as 8h."),
    click.option("--timeout", metavar="TIME", help="For one agent turn, such as 90s or 45m.  [60m]"),
    click.option("--gate-timeout", metavar="TIME", help="For one gate.  [30m]"),
    click.option("--pause", metavar="TIME", help="Wait between iterations."),
    click.option(
        "--finish", type=click.Choice(["merge", "pr", "keep", "apply"]), help="At the end.  [merge]"
    ),
    _switch("--skip-commit", "Short for --finish apply."),
    click.option("--sandbox/--no-sandbox", default=None, help="Confine the agent and the gates.  [on]"),
    _switch("--quick", "Ask nothing: no interview and no approval points."),
    trust_option,
    click.option("--dry-run", is_flag=True, help="Show steps, gates and limits, and call no agent."),
    mode_options,
)


def split(options: dict[str, Any]) -> tuple[dict[str, Any], Mode]:
    """The settings that were given as flags, and the mode."""
    given = {key: value for key, value in options.items() if value is not None}
    mode = Mode(**{key: given.pop(key) for key in vars(Mode()) if key in given})
    engines = {engine for engine in ENGINES if given.pop(engine, False)} | {given.get("engine")} - {None}
    if len(engines) + ("agent_cmd" in given) > 1:
        raise click.UsageError("Choose one agent: one engine, or --agent-cmd.")
    if given.get("no_tests") and "test_cmd" in given:
        raise click.UsageError("--no-tests and --test-cmd contradict each other.")
    if engines:
        given["engine"] = engines.pop()
    if given.pop("skip_commit", False):
        given["finish"] = "apply"
    return given, mode
