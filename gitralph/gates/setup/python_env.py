"""A virtual environment for one workspace that borrows the user's packages.

It costs a few small files. What is installed goes into it, not into the user's environment, and where
that environment points at the user's checkout, as an editable install does, this one points at the workspace.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from gitralph.files import write_script
from gitralph.process import child_env

VENV_NAMES = (".venv", "venv")
UV_PIP = "exec uv pip"
_PYTHON_SCRIPT = re.compile(rb"#![^\n]*python|#!/bin/sh\n'''exec' ")


@dataclass(frozen=True)
class Python:
    """The user's interpreter. `roots` are the folders of the checkout that it imports from."""

    executable: Path
    version: tuple[int, ...]
    folders: list[Path]
    roots: list[Path]
    start_up: list[str]
    scripts: list[Path]
    installed: frozenset[str]


def package_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def _interpreter(checkout: Path) -> str | None:
    active = [Path(os.environ["VIRTUAL_ENV"])] if os.environ.get("VIRTUAL_ENV") else []
    homes = [*(checkout / name for name in VENV_NAMES), *active]
    candidates = [str(Path(home, "bin", "python")) for home in homes]
    return next(filter(None, map(shutil.which, [*candidates, "python3", "python"])), None)


def find_python(checkout: Path) -> Python | None:
    """The checkout's own environment, else the active one, else the Python on PATH."""
    if not (interpreter := _interpreter(checkout)):
        return None
    probe = Path(__file__).with_name("describe_python.py")
    done = subprocess.run([interpreter, probe], cwd=checkout, env=child_env(), input=b"", capture_output=True)
    if done.returncode:
        return None
    found = json.loads(done.stdout.splitlines()[-1])
    checkout = checkout.resolve()

    prefix, base_prefix = (Path(place).resolve() for place in found["prefixes"])

    def is_own(path: Path) -> bool:
        is_pythons = path.name.endswith("-packages") or any(
            path.is_relative_to(home) for home in (prefix, base_prefix) if not checkout.is_relative_to(home)
        )
        return path.is_relative_to(checkout) and not is_pythons

    paths = [Path(entry).resolve() for entry in found["path"] if Path(entry).is_dir()]
    mapped = {
        name: [Path(place).resolve().parent for place in places] for name, places in found["editable"].items()
    }
    own_finders = [name for name, places in mapped.items() if any(map(is_own, places))]
    sites = [path for path in paths if path.name.endswith("-packages")]
    entries = [entry for site in sites for entry in sorted(site.iterdir())]
    pth_lines = [
        line
        for file in entries
        if file.suffix == ".pth"
        for line in os.fsdecode(file.read_bytes()).splitlines()
    ]
    every_root = [*paths, *(place for name in own_finders for place in mapped[name])]
    return Python(
        executable=Path(found["executable"]),
        version=tuple(found["version"]),
        folders=[path for path in paths if not is_own(path)],
        roots=[path.relative_to(checkout) for path in every_root if is_own(path)],
        start_up=[
            line
            for line in pth_lines
            if line.startswith("import ") and not any(name in line for name in own_finders)
        ],
        scripts=list(filter(_is_python_script, Path(found["scripts"]).iterdir()))
        if prefix != base_prefix
        else [],
        installed=frozenset(
            package_name(entry.stem.partition("-")[0]) for entry in entries if entry.name.endswith("-info")
        ),
    )


def _is_python_script(path: Path) -> bool:
    if path.name.startswith(("python", "pip")) or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_PYTHON_SCRIPT.match(file.read(512)))


def create_venv(python: Python, home: Path, own_paths: list[Path], *, borrow: bool) -> None:
    """Make the environment by hand: the venv module takes a process and many times as long."""
    major, minor, _ = python.version
    programs, packages = home / "bin", home / "lib" / f"python{major}.{minor}" / "site-packages"
    programs.mkdir(parents=True)
    packages.mkdir(parents=True)
    version = ".".join(map(str, python.version))
    (home / "pyvenv.cfg").write_text(
        f"home = {python.executable.parent}\ninclude-system-site-packages = false\nversion = {version}\n"
    )
    for name in ("python", f"python{major}", f"python{major}.{minor}"):
        (programs / name).symlink_to(python.executable)
    (programs / "activate").write_text("# This environment is already active.\n")
    lines = [*own_paths, *([*python.folders, *python.start_up] if borrow else [])]
    (packages / "gitralph.pth").write_bytes(os.fsencode("".join(f"{line}\n" for line in lines)))

    run = shlex.quote(str(programs / "python"))
    if borrow and "pip" in python.installed:
        pip = f"exec {run} -m pip"
    elif shutil.which("uv"):
        pip = UV_PIP
    else:
        pip = f"{{ {run} -m pip -V || {run} -m ensurepip; }} >/dev/null 2>&1; exec {run} -m pip"
    launchers = {"pip": pip, "pip3": pip}
    if borrow:
        launchers |= {script.name: f"exec {run} {shlex.quote(str(script))}" for script in python.scripts}
        if "pytest" in python.installed:
            launchers.setdefault("pytest", f"exec {run} -m pytest")
    write_launchers(programs, launchers)


def write_launchers(folder: Path, starts: dict[str, str]) -> None:
    for name, start in starts.items():
        write_script(folder / name, f'#!/bin/sh\n{start} "$@"\n')


def hides_standard_library(folder: Path) -> bool:
    """Whether a module here would be imported in place of Python's own, if it were on PYTHONPATH."""
    modules = {path.stem for path in folder.glob("*.py")} | {
        path.parent.name for path in folder.glob("*/__init__.py")
    }
    return not modules.isdisjoint(sys.stdlib_module_names)


def install_pytest_plugin(folder: Path) -> None:
    """As an entry point, it loads in any pytest that has `folder` on its path, and breaks no other."""
    metadata = folder / "gitralph_pytest-1.dist-info"
    metadata.mkdir(parents=True, exist_ok=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: gitralph-pytest\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[pytest11]\ngitralph = gitralph_pytest\n")
    shutil.copy(Path(__file__).with_name("gitralph_pytest.py"), folder)
