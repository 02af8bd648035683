"""The manual's commands run, its links lead somewhere, and its settings are the real ones."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest

from gitralph.cli import ralph
from gitralph.config import Settings
from tests.agent import FILES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["guide.md", "settings.md"])
def test_the_commands_on_a_page_run_in_order(project, agent, page):
    settings = f'agent_cmd = "{agent.command}"\ntest_cmd = "sh check.sh"\nfinish = "keep"\n'
    project.commit({**FILES, "PRD.md": blocks("guide.md", "markdown")[0], ".gitralph/config.toml": settings})
    commands = [shlex.split(line[2:]) for block in blocks(page, "console") for line in block.splitlines()]
    assert len(commands) >= 5
    for _, *words in commands:
        assert project.ralph(*words[1:]) if words[0] == "ralph" else project.git(*words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_flag_and_link_on_a_page_exists(page):
    text = page.read_text()
    for name, rest in re.findall(r"(?:^|`|\$ )git ralph ([a-z]+)([^`\n#|]*)", text, re.MULTILINE):
        command = ralph.get_command(None, name)
        assert command, f"git ralph {name}"
        commands = [command, *getattr(command, "commands", {}).values()]
        known = {
            flag for one in commands for param in one.params for flag in (*param.opts, *param.secondary_opts)
        }
        unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", rest.partition("  ")[0])
        assert set(re.findall(r" (--[a-z-]+)", unquoted)) <= {*known, "--help"}, f"git ralph {name}{rest}"
    for link in re.findall(r"\]\((?!https?:|#|url\))([^)#\s]+)", text):
        assert (page.parent / link).exists(), link


def test_the_settings_page_has_every_key_and_a_valid_example():
    text = (ROOT / "docs" / "settings.md").read_text()
    assert re.findall(r"^\| `(\w+)` \|", text, re.MULTILINE) == list(Settings.model_fields)
    assert Settings.model_validate(tomllib.loads(blocks("settings.md", "toml")[0])).fallback
