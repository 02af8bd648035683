"""The settings file that `init` writes: every setting with its description, all commented out."""

import tomlkit

from gitralph.config import Settings

_INTRODUCTION = """\
# Settings for git ralph. Flags win over this file, and this file over your own gitralph/config.toml.
# Each line shows the default, or an example where there is none. Remove its # to set it."""
_EXAMPLES = {
    "engine": '"claude"',
    "agent_cmd": '"./my-agent"',
    "model": '"sonnet"',
    "effort": '"medium"',
    "test_cmd": '"make test"',
    "setup_cmd": '"make deps"',
    "unit": '"box"',
    "max_iterations": "100",
    "max_cost": "20.0",
    "max_time": '"8h"',
    "fallback": '[{ engine = "codex" }]',
    "engines": '{ claude = { path = "claude", args = [] } }',
    "prices": "{ codex = { input = 1.25, output = 10.0 } }",
    "steps": '{ implement = { effort = "high" } }',
    "on": """{ iteration = "cat >> ~/ralph.jsonl", needs_person = "notify-send 'git ralph needs you'" }""",
}


def text() -> str:
    blocks = [_INTRODUCTION]
    for key, field in Settings.model_fields.items():
        block = f"# {field.description}"
        if key in _EXAMPLES:
            block += f"\n# {key} = {_EXAMPLES[key]}"
        elif field.default is not None:
            block += f"\n# {key} = {tomlkit.item(field.default).as_string()}"
        blocks.append(block)
    return "\n\n".join(blocks) + "\n"
