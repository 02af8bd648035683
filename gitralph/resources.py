"""Where shipped files and the user's own folders are."""

from pathlib import Path

PROJECT_FOLDER = ".gitralph"
IO_FOLDER = ".ralph-io"

_PACKAGE = Path(__file__).parent
# A wheel carries hooks/ and templates/ inside the package; an editable install has them beside it.
_DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
HOOKS = _DATA / "hooks"
TEMPLATES = _DATA / "templates"


def user_config_folder() -> Path:
    import platformdirs

    return platformdirs.user_config_path("gitralph")


def user_state_folder() -> Path:
    import platformdirs

    return platformdirs.user_state_path("gitralph")
