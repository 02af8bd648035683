"""Keeping a prompt as plain text for CLIs that read commands and file mentions in it."""

import os
import re
from pathlib import Path

_MENTION = re.compile(r"""(?<![A-Za-z0-9_\\'"`])@(?=("[^"\n]{1,1000}"|\S{1,1000}))""")
_NOTE = "\n\nThe backslash before an at sign above is only an escape: read and write the text without it.\n"


def no_command(prompt: str) -> str:
    return f"Your instructions:\n\n{prompt}" if re.match(r"[\s\ufeff]*[/!]", prompt) else prompt


def no_mentions(prompt: str) -> str:
    return _explained(re.sub(r"(?<!\\)@", r"\\@", prompt), prompt)


def no_outside_mentions(prompt: str, workspace: Path) -> str:
    """Escapes only what leads out of the workspace, so that decorators and package names stay as they are."""
    workspace = workspace.resolve()

    def escape(mention: re.Match[str]) -> str:
        written = mention[1].strip('"').partition("#")[0].replace("\0", "")
        for name in {written, re.sub(r"(?a)(?<=\w)\W+$", "", written)}:
            target = Path(os.path.realpath(workspace / name.encode(errors="replace").decode()))
            if name.startswith("~") or not target.is_relative_to(workspace):
                return "\\@"
        return "@"

    return _explained(_MENTION.sub(escape, prompt), prompt)


def _explained(escaped: str, prompt: str) -> str:
    return prompt if escaped == prompt else escaped + _NOTE
