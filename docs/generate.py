"""Write commands.md and the man page from the commands' own help: `python docs/generate.py`."""

from pathlib import Path

from gitralph.cli.completion import manual

if __name__ == "__main__":
    docs, pages = Path(__file__).parent, manual()
    (docs / "commands.md").write_text(pages.markdown(), encoding="utf-8")
    (docs / "git-ralph.1").write_text(pages.roff(), encoding="utf-8")
