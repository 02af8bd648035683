"""Calling GitHub's API with `gh api`, which holds the user's credentials and follows pages."""

import json
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from gitralph.errors import RalphError
from gitralph.git.remote import Remote
from gitralph.process import child_env
from gitralph.text import one_line

M = TypeVar("M", bound=BaseModel)

_URL = re.compile(
    r"(?:[a-z+]+://)?(?:[^@/]+@)?(?P<host>\w[\w.-]*)(?::\d+)?[:/]+(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)(?:\.git)?/?"
)
_SECONDS = 120
_PASSING = re.compile(r"rate limit|timed? ?out|error connecting|connection re|EOF", re.IGNORECASE)


class NoForge(RalphError):
    """The remote is not one that `gh` can reach."""


class ForgeError(RalphError):
    def __init__(self, said: str) -> None:
        found = re.search(r"HTTP (\d{3})", said)
        self.status = int(found[1]) if found else 0
        self.may_pass = self.status >= 500 or bool(_PASSING.search(said))
        hint = (
            "Try again later." if self.may_pass else "Check `gh auth status` and your access, then try again."
        )
        super().__init__(f"GitHub: {one_line(said.removeprefix('gh: '), 500)}", hint)


def _gh(*args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    # Each of these would add to what `gh` prints.
    env = {k: v for k, v in child_env().items() if k not in ("CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG")}
    env |= {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
    try:
        return subprocess.run(("gh", *args), input=stdin, capture_output=True, env=env, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise ForgeError("the request timed out") from None


@dataclass(frozen=True)
class Api:
    """One repository's API. Paths are relative to the repository."""

    host: str
    owner: str
    name: str
    fork: "Api | None" = None  # the repository that has our branches, if this one does not

    @classmethod
    def _readings(cls, remote: Remote) -> list["Api"]:
        """What the remote's URL names, before and after `insteadOf`."""
        places = (found for url in (remote.url, remote.push_url) if (found := _URL.fullmatch(url or "")))
        return [
            cls(place["host"].lower().replace("ssh.github.com", "github.com"), place["owner"], place["name"])
            for place in places
        ]

    @classmethod
    def of(cls, remote: Remote) -> "Api":
        """The first reading that `gh` has a login for."""
        readings = cls._readings(remote)
        if not readings:
            raise NoForge(
                f"The remote {remote.name} is not on GitHub.",
                "Name one that is: `git ralph config remote NAME`.",
            )
        if not shutil.which("gh"):
            raise NoForge("`gh` is not installed.", "For GitHub, get it from https://cli.github.com.")
        for api in readings:
            if not _gh("auth", "token", "--hostname", api.host).returncode:
                return api
        host = readings[0].host
        raise NoForge(
            f"`gh` has no login for {host}.", f"If it is GitHub, run `gh auth login --hostname {host}`."
        )

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"

    def holds(self, url: str) -> bool:
        return f"/{self.full_name}/".lower() in url.lower()

    def raw(self, path: str, *options: str, body: Mapping[str, object] | None = None) -> bytes:
        endpoint = path if path == "graphql" else f"repos/{self.full_name}/{path}".rstrip("/")
        sending = ("--input", "-") if body else ()
        done = _gh(
            "api", "--hostname", self.host, endpoint, *options, *sending, stdin=json.dumps(body).encode()
        )
        if done.returncode:
            raise ForgeError(f"{done.stderr.decode(errors='replace')} {_reasons(done.stdout)}")
        return done.stdout

    def get(self, model: type[M], path: str) -> M:
        return _parse(model, self.raw(path))

    def send(self, model: type[M], method: str, path: str, body: Mapping[str, object]) -> M:
        return _parse(model, self.raw(path, "--method", method, body=body))

    def every(self, model: type[M], path: str, items: str = ".[]") -> list[M]:
        """The items of all pages."""
        path += f"{'&' if '?' in path else '?'}per_page=100"
        return self._pages(model, path, items)

    def query(self, model: type[M], query: str, items: str, number: int) -> list[M]:
        """The same for GraphQL; `query` takes $owner, $name, $number and $endCursor."""
        texts = {"query": query, "owner": self.owner, "name": self.name}
        fields = (word for key, value in texts.items() for word in ("-f", f"{key}={value}"))
        return self._pages(model, "graphql", items, *fields, "-F", f"number={number}")

    def _pages(self, model: type[M], path: str, items: str, *options: str) -> list[M]:
        lines = self.raw(path, *options, "--paginate", "--jq", f"{items} | tojson").splitlines()
        return [_parse(model, line) for line in lines if line]


def _parse(model: type[M], data: bytes) -> M:
    try:
        return model.model_validate_json(data)
    except ValidationError:
        raise ForgeError(f"unexpected reply: {data[:200].decode(errors='replace')}") from None


def _reasons(reply: bytes) -> str:
    """For a 422, `gh` prints only "Validation Failed"; the reply says why."""
    try:
        errors = json.loads(reply)["errors"]
        return "; ".join(e.get("message") or f"{e.get('field')} is {e.get('code')}" for e in errors)
    except (ValueError, KeyError, TypeError, AttributeError):
        return ""
