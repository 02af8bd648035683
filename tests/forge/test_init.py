"""`git ralph init`."""

import re
import tomllib

from gitralph.config import Settings

STARTERS = ("AGENTS.md", ".specify/memory/constitution.md", "PRD.md")


def test_without_a_terminal_it_writes_the_settings_and_names_the_rest(project):
    said = project.ralph("init")
    assert all(flag in said for flag in ("--agents", "--constitution", "--prd", "--hooks"))
    assert project.git("status", "--porcelain", "-uall") == "?? .gitralph/config.toml"
    text = project.read(".gitralph/config.toml")
    assert tomllib.loads(text) == {}
    assert all(field.description in text for field in Settings.model_fields.values())
    uncommented = tomllib.loads("\n".join(re.findall(r"(?m)^# (\w+ = .*)", text)))
    assert Settings(**uncommented).model_fields_set == set(Settings.model_fields)


def test_it_overwrites_nothing(project):
    own = dict.fromkeys(
        ("AGENTS.md", "prd.md", ".gitralph/config.toml", ".github/workflows/git-ralph.yml"), "# mine"
    )
    project.write(own)
    project.ralph("init", "--yes", "--github-actions")
    assert {name: project.read(name) for name in own} == own
    assert "PRD.md" not in [path.name for path in project.root.iterdir()]
    assert project.read(STARTERS[1]) and project.json("hooks", "status")["installed"]


def test_at_a_terminal_it_asks_and_the_starter_list_holds_no_task_to_pay_for(project, agent, dialogue):
    run = dialogue(project, "init")
    for reply in "ynyn":
        run.answer("]: ", reply)
    run.ends()
    assert [(project.root / name).exists() for name in STARTERS] == [True, False, True]
    project.ralph("start", *agent.flags, code=2)
    assert not agent.calls
