"""Reading a gate's command: which test runner it starts, and which of the project's scripts."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from gitralph.gates.project.files import Files
from gitralph.gates.project.paths import is_test
from gitralph.gates.source.mixed import MAKEFILES, make_rules

_PACKAGE_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun)\s+(?:-\S+\s+)*(?:run(?:-script)?\s+)?(\w[\w:.-]*)")
_MAKE = re.compile(r"(?:\bmake|\$[({]MAKE[)}])((?:[ \t]+[\w=.-]+)*)")
_SEPARATOR = re.compile(r"&&|\|\||[;|&\n]")
_LAUNCHERS = r"(?:\w+=\S*\s+|(?:env|exec|cross-env|npx|bunx|pnpm|yarn|uv|poetry|pdm|run|--?[\w=-]+)\s+)*"
_RUNNERS = {
    "pytest": r"(?:\S*(?:python[\d.]*|coverage run)\s+(?:-\w+\s+)*-m\s+|\S*/)?py\.?test(?!\S)",
    "vitest": r"(?:node\s+(?:-\S+\s+)*)?(?:\S*/)?vitest(?:\.mjs)?(?!\S)",
    "jest": r"(?:node\s+(?:-\S+\s+)*)?(?:\S*/)?jest(?:\.js)?(?!\S)|react-scripts test",
    "go": r"go test\b",
    "cargo": r"cargo test\b",
}
_INTERPRETED = re.compile(
    rf"[\s@(-]*(?:(?:if|then|do|!)\s+)*{_LAUNCHERS}"
    r"(?:(?:\S*/)?(?:(?:ba|z|da)?sh|source|\.|python[\d.]*|node|ruby|perl)\s+(?:-\w+\s+)*)?[\"']?([\w./-]+)"
)
NAMED_LIKE_A_CHECK = re.compile(r"test|check|verify|spec|gate|lint|\bci\b", re.IGNORECASE)
_OWN_REPORT = re.compile(r"--output-?file(\.json)?[= ]", re.IGNORECASE)  # it leaves no room for ours
_ENTERS = re.compile(r"""\s*cd\s+(?:'([^']+)'|"([^"$`\\]+)"|([\w.][\w./-]*))\s*&&\s*(.+)""", re.DOTALL)
_IDLE = re.compile(r"[\s@]*(#.*|true|:|exit( 0)?|set [-+].*|(echo|printf)\b[^`$>]*|\S+:\s*)?\s*")


@dataclass
class Reach:
    """What some commands run of the project's own. `words` are those of every shell text on the way."""

    scripts: set[str] = field(default_factory=set)
    package_scripts: set[str] = field(default_factory=set)
    make_targets: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)  # in which they run
    words: set[str] = field(default_factory=set)

    def add(self, other: "Reach", folder: str = ".") -> None:
        self.scripts |= {posixpath.normpath(f"{folder}/{path}") for path in other.scripts}
        self.folders |= other.folders
        self.package_scripts |= other.package_scripts
        self.make_targets |= other.make_targets
        self.words |= other.words

    def local_names(self, path: str) -> set[str]:
        """A file's path as seen from the root, and from each of the folders that it lies in."""
        return {path, *(path.removeprefix(f"{folder}/") for folder in self.folders)}

    def targets_in(self, path: str) -> set[str]:
        """The make targets, if this is a Makefile that the commands read."""
        return set() if self.local_names(path).isdisjoint(MAKEFILES) else self.make_targets


def in_folder(command: str) -> tuple[str, str]:
    """The project's folder that a command begins by entering, else ".", and what it runs there."""
    if found := _ENTERS.fullmatch(command):
        folder = posixpath.normpath(found[1] or found[2] or found[3])
        if not folder.startswith(("/", "..")):
            return folder, found[4]
    return ".", command


def is_idle(script: str) -> bool:
    """Whether a shell text cannot fail: it holds only comments, `echo`, `true` and the like."""
    lines = [line for line in script.splitlines() if not line.lstrip().startswith("#")]
    return all(_IDLE.fullmatch(part) for line in lines for part in _SEPARATOR.split(line))


def runs_nothing(command: str, files: Files) -> bool:
    """Whether it is a comment, or only starts a script, a package script or a make rule that is idle."""
    folder, command = in_folder(command)
    if _SEPARATOR.search(command) or command.lstrip().startswith("#"):
        return all(line.lstrip()[:1] in ("", "#") for line in command.splitlines())
    bodies = _follow(command, files.under(folder), Reach(), any_script=True)
    return bool(bodies) and all(map(is_idle, bodies))


def runner_of(command: str, files: Files) -> str | None:
    """The test runner that the command ends in, and that so gets any arguments that we add."""
    folder, command = in_folder(command)
    return _runner_of(command, files.under(folder))


def _runner_of(command: str, files: Files) -> str | None:
    last = re.split(r"&&|;", command.strip())[-1].strip()
    if re.search(r"[|<>&`#\n]", re.sub(r"'[^']*'|\"[^\"]*\"", "", last)):
        return None
    for runner, pattern in _RUNNERS.items():
        if re.match(f"{_LAUNCHERS}(?:{pattern})", last):
            return None if re.search(r"\bcd\s", command) or _OWN_REPORT.search(last) else runner
    script = _PACKAGE_SCRIPT.match(last)
    body = str(files.table("package.json", "scripts").get(script[1], "")) if script else ""
    if not body or last != command.strip() or _PACKAGE_SCRIPT.match(re.split(r"&&|;", body)[-1].strip()):
        return None
    inner = _runner_of(body, files)
    return inner if inner in ("vitest", "jest") else None


def reach_of(commands: Iterable[str], files: Files) -> Reach:
    reach = Reach()
    for command in commands:
        folder = in_folder(command)[0]
        # The root too, since the command may come back to it.
        for place in {".", folder}:
            found, there = Reach(folders={place}), files.under(place)
            pending = _follow(command, there, found, any_script=True)
            while pending:
                pending += _follow(pending.pop(), there, found, any_script=False)
            reach.add(found, place)
    return reach


def _follow(text: str, files: Files, reach: Reach, *, any_script: bool) -> list[str]:
    """The shell texts that `text` starts and `reach` lacked.

    A test script also starts the program under test, so past the first step only names tell them apart.
    """
    bodies = []
    reach.words.update(re.findall(r"\w+", re.sub(r"(?m)^\s*#.*", "", text)))
    for name in _PACKAGE_SCRIPT.findall(text):
        if any_script or name != "build":
            scripts = files.table("package.json", "scripts")
            unseen = {name, f"pre{name}", f"post{name}"} - reach.package_scripts
            reach.package_scripts |= unseen
            bodies += [str(scripts[key]) for key in unseen if key in scripts]
    for words in _MAKE.findall(text):
        targets = {word for word in words.split() if any_script or NAMED_LIKE_A_CHECK.search(word)}
        makefile = next((files.text(name) for name in MAKEFILES if name in files), "")
        bodies += [rule[0] for rule in make_rules(makefile, targets - reach.make_targets)]
        reach.make_targets |= targets
    for found in filter(None, map(_INTERPRETED.match, _SEPARATOR.split(text))):
        path = posixpath.normpath(found[1])
        if path in reach.scripts or path.startswith(("/", "..")) or not re.search(r"\w[./]\w|^\./", found[1]):
            continue
        body = files.text(path)
        is_shell = path.endswith((".sh", ".bash")) or bool(re.match(r"#!.*sh\b", body))
        wanted = is_test(path) or NAMED_LIKE_A_CHECK.search(path) or (any_script and is_shell)
        if wanted and path in files:
            reach.scripts.add(path)
            if is_shell:
                bodies.append(body)
    return bodies
