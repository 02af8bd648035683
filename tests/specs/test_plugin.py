import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest

from gitralph import __version__
from gitralph.cli import ralph
from tests.mock_model import MockModel
from tests.real_agents import real_agent
from tests.support import wait_until

ROOT = Path(__file__).parents[2]
SKILLS = sorted((ROOT / "plugin" / "skills").glob("*/SKILL.md"))


def test_the_plugin_has_the_version_of_the_package():
    assert json.loads((ROOT / "plugin/.claude-plugin/plugin.json").read_text())["version"] == __version__


@pytest.mark.parametrize("skill", SKILLS, ids=lambda path: path.parent.name)
def test_a_skill_is_found_by_the_word_ralph_and_its_commands_parse(skill):
    text = skill.read_text()
    assert re.match(rf"---\nname: {skill.parent.name}\ndescription: .*\bralph\b.*\n---\n", text)
    commands = [
        shlex.split(line) for line in re.findall(r"`git ralph ([^`]+)`", text) if not line.endswith("-h")
    ]
    assert commands
    for name, *arguments in commands:
        command = ralph.get_command(click.Context(ralph), name)
        command.make_context(name, ["1" if word == "N" else word for word in arguments])


@pytest.mark.parametrize(
    "command", [["start", "a goal"], ["triage", "a goal"], ["index"], ["prototype", "why?"]]
)
def test_a_turn_starts_no_session(code, writer, command):
    output = code.ralph(*command, "--detach", "--json", *writer.flags, env={"RALPH_SESSION": "outer"}, code=2)
    assert "starts no other" in output and code.git("for-each-ref", "refs/ralph") == ""


@pytest.mark.slow
def test_a_conversation_needs_only_detach_and_json(code, writer):
    def until_it_rests(*command):
        name = code.json(*command, "--detach")["name"]
        wait_until(lambda: code.json("status", "--name", name)["state"] != "running")
        return code.json("status", "--name", name)

    assert until_it_rests("triage", "A shop", "--name", "shop", *writer.flags)["waiting_for"] == "approval"
    assert "### cart" in code.json("show", "write")["text"]
    code.json("approve", "--detach")
    wait_until(lambda: code.json("status")["state"] == "merged")
    spec = until_it_rests("start", "--epic", "shop", "--skip", "interview", *writer.flags)
    assert (spec["name"], spec["step"]) == ("catalog", "research")
    until_it_rests("prototype", "Is it fast?")
    assert code.json("prototype")["id"] == "is-it-fast"
    code.json("prototype", "--discard")
    assert until_it_rests("approve")["step"] == "requirements"


@pytest.fixture
def cli(node_tools, home):
    def run(name, *arguments, env=None):
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
        done = subprocess.run(
            [node_tools / name, *arguments],
            cwd=home,
            env={**os.environ, **quiet, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.slow
@pytest.mark.parametrize("folder", [".", "plugin"])
def test_claude_validates_it(cli, folder):
    assert "passed" in cli("claude", "plugin", "validate", "--strict", ROOT / folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("engine", "install", "ask"),
    [("claude", "install", ["-p"]), ("codex", "add", ["exec", "--skip-git-repo-check"])],
)
def test_once_installed_the_model_is_offered_every_skill(
    cli, home, node_tools, monkeypatch, engine, install, ask
):
    with MockModel([{"text": "Fine."}]) as model:
        agent = real_agent(engine, model.url, home, node_tools)
        if (
            engine == "codex"
        ):  # with plugins on it looks for its vendor's own, and the mock is all it may reach
            settings = home / ".codex/config.toml"
            settings.write_text(settings.read_text().replace("plugins = false", "plugins = true"))
            for name in ("HTTPS_PROXY", "https_proxy"):
                monkeypatch.setenv(name, model.url)
        cli(engine, "plugin", "marketplace", "add", ROOT)
        cli(engine, "plugin", install, "ralph@git-ralph")
        cli(engine, *ask, "--model", agent.settings["model"], "Have ralph add a login form", env=agent.env)
    sent = json.dumps([request["body"] for request in model.requests])
    assert [skill.parent.name for skill in SKILLS if f"ralph:{skill.parent.name}" not in sent] == []
