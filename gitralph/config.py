"""Settings: what they are, and reading and writing their TOML files."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import tomlkit
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from tomlkit.exceptions import TOMLKitError

from gitralph.errors import RalphError
from gitralph.files import write_file
from gitralph.resources import PROJECT_FOLDER, user_config_folder

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = r"(\d+(?:\.\d+)?)\s*([smhd]?)\s*"


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    if len(text) > 20 or not re.fullmatch(f"(?:{_DURATION_PART})+", text):
        raise ValueError('expected a duration such as "90s", "45m" or "1h30m"')
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_DURATION_PART, text))


Duration = Annotated[float, BeforeValidator(_seconds)]
EngineName = Literal["claude", "codex", "opencode", "gemini"]
FinishMode = Literal["merge", "pr", "keep", "apply"]
Unit = Literal["box", "heading"]


class Strict(BaseModel):
    """Data that people write: an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False)


class ModelChoice(Strict):
    engine: EngineName | None = None
    model: str | None = None
    effort: str | None = None


class EngineSettings(Strict):
    path: str | None = None
    args: list[str] = []


class Price(Strict):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(None, ge=0)

    def of(self, *, input: int, output: int, cached: int = 0) -> float:
        cached_price = self.input if self.cached_input is None else self.cached_input
        return (input * self.input + cached * cached_price + output * self.output) / 1e6


class EventCommands(Strict):
    iteration: str | None = None
    needs_person: str | None = None
    finished: str | None = None


class Settings(Strict):
    engine: EngineName | None = Field(None, description="Agent CLI; by default the first that is installed.")
    agent_cmd: str | None = Field(
        None, description="Shell command to run as the agent, in place of an engine."
    )
    model: str | None = Field(None, description="Model, by the engine's name for it.")
    effort: str | None = Field(None, description="Reasoning effort, such as low, medium or high.")
    test_cmd: str | None = Field(None, description="The test gate; by default it is detected.")
    setup_cmd: str | None = Field(
        None, description="Prepares a worktree; by default the lock file's install."
    )
    no_tests: bool = Field(False, description="Run without a test gate.")
    allow_red: bool = Field(False, description="Start although the gates fail; they must pass at the finish.")
    commit_hooks: bool = Field(
        True, description="The repository's pre-commit config and commit hooks are gates."
    )
    unit: Unit | None = Field(None, description="What one task is in a Markdown file: box or heading.")
    jobs: int = Field(1, ge=1, le=64, description="Agents that work at once.")
    independent: bool = Field(False, description="Tasks of a plain list may run in any order.")
    max_iterations: int | None = Field(
        None, ge=1, description="Iterations per start; by default 100, or three times the tasks."
    )
    max_attempts: int = Field(3, ge=1, description="Attempts at one task per start.")
    max_failures: int = Field(10, ge=1, description="Failed iterations in a row that end the run.")
    max_cost: float | None = Field(
        None, gt=0, description="US dollars for the whole session, or for one run of an epic."
    )
    max_time: Duration | None = Field(None, gt=0, description="Wall time per start.")
    timeout: Duration = Field(3600, gt=0, description="Time for one agent turn.")
    gate_timeout: Duration = Field(1800, gt=0, description="Time for one gate or set-up command.")
    pause: Duration = Field(0, ge=0, description="Wait between iterations.")
    finish: FinishMode = Field("merge", description="At the end: merge, pr, keep or apply.")
    sandbox: bool = Field(True, description="Confine the agent and the gates.")
    sandbox_writable: list[str] = Field([], description="More paths that are writable in the sandbox.")
    quick: bool = Field(False, description="Ask nothing: no interview and no approval points.")
    voices: bool = Field(False, description="Add a line of persona to each prompt.")
    drive: bool = Field(False, description="A commit on the session's branch wakes the runner.")
    remote: str = Field("origin", description="Remote for push, fetch and pull requests.")
    upstream: bool = Field(
        False, description="Pull requests and issues are those of the remote's parent, if it is a fork."
    )
    audit_after_complete: bool = Field(False, description="Run the audit workflow after any other.")
    push_after_commit: bool = Field(False, description="Push the session after each iteration.")
    fallback: list[ModelChoice] = Field(
        [], description="Engines or models to use at a usage limit, in order."
    )
    engines: dict[EngineName, EngineSettings] = Field(
        {}, description="Executable and extra arguments per engine."
    )
    prices: dict[str, Price] = Field({}, description="Prices per model or engine, where no cost is reported.")
    steps: dict[str, ModelChoice] = Field({}, description="Engine, model and effort per workflow step.")
    on: EventCommands = Field(default_factory=EventCommands, description="Commands to run on events.")


Values = dict[str, Any]
M = TypeVar("M", bound=BaseModel)


def project_file(checkout: Path) -> Path:
    return checkout / PROJECT_FOLDER / "config.toml"


def user_file() -> Path:
    return user_config_folder() / "config.toml"


def parse_toml(data: bytes, source: str) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise RalphError(f"{source} is not UTF-8 text (byte {error.start}).", "Save it as UTF-8.") from None
    except TOMLKitError as error:
        raise RalphError(f"{source} is not valid TOML: {error}", "Correct it and try again.") from None


def read_toml(path: Path) -> tomlkit.TOMLDocument:
    return parse_toml(path.read_bytes(), str(path)) if path.exists() else tomlkit.document()


def validate(model: type[M], values: Mapping[str, Any], source: str) -> M:
    """Check `values`, turning the first fault into an error that names its source and key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
    key = ".".join(str(part) for part in fault["loc"] if part != "[key]")
    if fault["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key, list(model.model_fields), n=1)
        hint = f"Did you mean `{close[0]}`?" if close else "Remove it or correct its spelling."
        raise RalphError(f"{source}: unknown key `{key}`.", hint)
    reason = fault["msg"].removeprefix("Value error, ")
    raise RalphError(f"{source}: bad value for `{key}`: {reason}.", "Correct it and try again.")


def overlay(lower: Values, upper: Values) -> Values:
    """`upper` over `lower`, table by table. Choosing an engine or a command drops the other."""
    merged = dict(lower)
    for chosen, rival in (("engine", "agent_cmd"), ("agent_cmd", "engine"), ("test_cmd", "no_tests")):
        if upper.get(chosen):
            merged.pop(rival, None)
    for key, value in upper.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = overlay(merged[key], value) if both_tables else value
    return merged


def file_values(checkout: Path | None) -> Values:
    """What the user's and the project's files set, checked, with the project's on top."""
    values: Values = {}
    for path in (user_file(), *([project_file(checkout)] if checkout else [])):
        if path.exists():
            own = read_toml(path).unwrap()
            validate(Settings, own, str(path))
            values = overlay(values, own)
    return values


def load(checkout: Path | None) -> Settings:
    """The settings outside any session."""
    return Settings.model_validate(file_values(checkout))


def set_value(path: Path, key: str, text: str | None) -> None:
    """Set a dotted key (or remove it, for None), keeping the file's comments and order."""
    document = read_toml(path)
    *tables, leaf = key.split(".")
    if tables[:1] == ["prices"] and len(tables) > 2:  # model names hold dots
        tables = ["prices", ".".join(tables[1:])]
    table: Any = document
    for name in tables:
        table.setdefault(name, {})  # an inline table can hold only another of its kind
        table = table[name]
        if not isinstance(table, dict):
            raise RalphError(f"{path}: `{name}` is not a table.", "See `git ralph config` for the keys.")
    if text is None:
        table.pop(leaf, None)
    else:
        for value in _readings(text):
            table[leaf] = value
            with suppress(ValidationError):
                Settings.model_validate(document.unwrap())
                break
        else:
            table[leaf] = text
    validate(Settings, document.unwrap(), str(path))
    write_file(path, tomlkit.dumps(document).encode())


def _readings(text: str) -> Iterator[object]:
    """People leave out the quotes around a string, and the brackets around a list of one."""
    with suppress(TOMLKitError):
        value = tomlkit.value(text)
        if not (
            isinstance(value, str) and " " in value and os.access(value, os.X_OK)
        ):  # quoted for the shell
            yield value
    yield text
    yield [text]
