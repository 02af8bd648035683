"""Keeping the credentials in the environment out of everything that is stored."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

_SECRET_NAME = re.compile(
    r"(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|APIKEY|CREDENTIALS?)(_|\d*$)|(^|_)(KEY|PASS|PAT|AUTH)(_|$)|_PWD$"
)
_HARMLESS_NAME = re.compile(
    r"_(FILE|PATH|DIR|SOCK|HOST|DOMAIN|NAME|USER|USERNAME|EMAIL|TYPE|METHOD|MODE|HELPER|BACKEND|PROVIDER)$"
    r"|PUBLIC|PUBLISHABLE|^GPG_KEYS?$|^GIT_CONFIG_KEY_|^STARSHIP_"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_URL = re.compile(r"[a-z][a-z0-9+.-]*://")
# Short words such as "postgres" or "test-key1" turn up in honest code, as do numbers and placeholders.
_DUMMY = re.compile(
    r".{0,7}|(?=.{0,15}$)([A-Z]?[a-z]+([-_. ][a-z]+)*|[A-Z_]+)\d{0,3}|[\d.]{0,12}|(.)\3*"
    r"|[a-z_-]*(dummy|example|placeholder|change[-_]?me|your[-_]|not[-_]needed)[a-z_-]*"
)


class Secrets:
    def __init__(self, names: Mapping[str, str]) -> None:
        """`names` gives the variable that each secret value comes from."""
        self._values = {name: value for value, name in reversed(list(names.items()))}
        # Longest first, so that a secret that holds another is replaced whole.
        self._names = sorted(names.items(), key=lambda item: -len(item[0]))

    @classmethod
    def from_env(cls) -> "Secrets":
        return cls(
            {
                spelling: name
                for name, value in sorted(os.environ.items())
                for secret in _secrets_in(name.upper(), value.strip())
                if len(secret) > 64 or not _DUMMY.fullmatch(secret)
                for spelling in (secret, json.dumps(secret)[1:-1])
            }
        )

    def redact(self, text: str) -> str:
        for value, name in self._names:
            text = text.replace(value, f"[redacted {name}]")
        return text

    def scrub(self, data: bytes) -> bytes:
        for value, name in self._names:
            data = data.replace(os.fsencode(value), os.fsencode(f"[redacted {name}]"))
        return data

    def restore(self, text: str) -> str:
        """Undo `redact`. Only for the user's own commands: anyone can write a placeholder."""
        for name, value in self._values.items():
            text = text.replace(f"[redacted {name}]", value)
        return text

    def restore_from(self, original: bytes, data: bytes) -> bytes:
        """Undo `scrub` for the secrets that `original`, the user's own version of `data`, holds."""
        for value, name in self._names:
            if os.fsencode(value) in original:
                data = data.replace(os.fsencode(f"[redacted {name}]"), os.fsencode(value))
        return data

    def names_in(self, data: bytes) -> list[str]:
        return sorted({name for value, name in self._names if os.fsencode(value) in data})


def _secrets_in(name: str, value: str) -> Iterator[str]:
    for password in _URL_PASSWORD.findall(value):
        yield from (password, unquote(password))
    named = _SECRET_NAME.search(name) and not _HARMLESS_NAME.search(name)
    if named and not _URL.match(value) and not _is_path(value):
        yield value


def _is_path(value: str) -> bool:
    """A base64 key can start with a slash too, but not with the name of a real folder."""
    if value.startswith(("~/", "./", "../")):
        return True
    return value.startswith("/") and os.access(Path(*Path(value).parts[:2]), os.F_OK)
