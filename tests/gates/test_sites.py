"""A workspace tests its own code, with its own dependencies."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from gitralph.gates import SetupFailed
from gitralph.process import Sandbox, bubblewrap_works
from tests.gates.lab import Lab
from tests.gates.pytest_cases import CODE, MANIFEST, MUL, PROJECT, TEST_MUL, TESTS, WORK

FINDER = """import importlib.util, sys
MAPPING = {{"calc": {path!r}}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name] + ".py") if name in MAPPING else None
sys.meta_path.append(Finder)
"""


def users_venv(project):
    """A `.venv` in the checkout that has pytest. Returns its site-packages."""
    venv.create(project.root / ".venv", symlinks=True)
    packages = next(project.root.glob(".venv/lib/*/site-packages"))
    (packages / "tools.pth").write_text(sysconfig.get_path("purelib"))
    return packages


def inside(lab, command):
    env = lab.enter().env
    done = subprocess.run(
        command, shell=True, cwd=lab.workspace.path, env=env, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def wheel(folder, name):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{name}.py", MUL)
        info = f"{name}-1.0.dist-info"
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")


@pytest.mark.parametrize("style", ["path", "finder"])
@pytest.mark.parametrize("folder", ["", "src/", "libs/calc/"])
def test_an_editable_install_is_followed_into_the_workspace(project, folder, style):
    packages = users_venv(project)
    if style == "path":
        (packages / "calc.pth").write_text(str(project.root / folder))
    else:
        (packages / "__editable___calc_finder.py").write_text(
            FINDER.format(path=f"{project.root}/{folder}calc")
        )
        (packages / "__editable__.calc.pth").write_text("import __editable___calc_finder")
    lab = Lab(project, {f"{folder}calc.py": CODE}, no_tests=True)
    where = "-c 'import calc; print(calc.__file__)'"
    for python in ("python", lab.workspace.path / ".venv/bin/python", project.root / ".venv/bin/python"):
        assert inside(lab, f"cd / && {python} {where}") == (0, f"{lab.workspace.path}/{folder}calc.py\n")
    lab.expect("unproved", "Drop it", {f"{folder}calc.py": None})
    assert "No module named 'calc'" in inside(lab, f"python {where}")[1]


def test_a_module_named_like_one_of_pythons_breaks_nothing(project):
    lab = Lab(project, {"src/json.py": "raise SystemExit(1)"}, no_tests=True)
    assert inside(lab, "python -c 'import json'") == (0, "")


def test_stale_bytecode_passes_no_test(project):
    lab = Lab(project, PROJECT)
    lab.enter()
    source = lab.workspace.path / "calc.py"
    assert inside(lab, "python -m compileall -q --invalidation-mode unchecked-hash calc.py")[0] == 0
    source.write_text(CODE.replace("+", "-"))
    lab.tree = lab.workspace.snapshot()
    assert not lab.baseline().ok


@pytest.mark.slow
@pytest.mark.parametrize("manifest", ["pyproject.toml", "requirements.txt"])
def test_a_new_dependency_is_installed_beside_the_users_packages(project, tmp_path, monkeypatch, manifest):
    wheel(tmp_path / "wheels", "fastmul")
    for name in ("PIP", "UV"):
        monkeypatch.setenv(f"{name}_FIND_LINKS", str(tmp_path / "wheels"))
        monkeypatch.setenv(f"{name}_NO_INDEX", "1")
    packages = users_venv(project)
    before = sorted(packages.iterdir())
    sandbox = Sandbox(readable=(project.root,)) if bubblewrap_works() else None
    lab = Lab(project, PROJECT, sandbox=sandbox)

    def declaring(name):
        return MANIFEST.replace("pluggy>=1.0", name) if manifest == "pyproject.toml" else f"{name}\n"

    work = {**WORK, "calc.py": CODE + "from fastmul import mul\n"}
    refused = lab.expect("failed", "Add mul", {**work, manifest: declaring("fastmull")})
    assert "set-up command" in refused.feedback
    lab.checker.enter(lab.workspace, refused.tree, lab.head)  # the retry starts from those files
    lab.expect("proved", "Add mul", {**work, manifest: declaring("fastmul")})
    assert lab.final().ok
    assert sorted(packages.iterdir()) == before


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("uv", path=str(Path(sys.executable).parent)), reason="needs uv")
def test_a_uv_project_gets_its_own_environment(project):
    manifest = '[project]\nname = "calc"\nversion = "1"\n[project.optional-dependencies]\ntest = ["pytest"]\n'
    project.write({"pyproject.toml": manifest})
    subprocess.run(["uv", "lock", "-q"], cwd=project.root, check=True)
    files = {name: project.read(name) for name in ("pyproject.toml", "uv.lock")}
    lab = Lab(project, {**files, "src/calc.py": CODE, "tests/test_calc.py": TESTS})
    assert [gate.command for gate in lab.gates] == ["uv run pytest"]
    assert lab.baseline().runs[0].tests == 2
    lab.expect("proved", "Add mul", {"src/calc.py": CODE + MUL, "tests/test_mul.py": TEST_MUL})
    assert not (project.root / ".venv").exists()


def test_set_up_runs_once_and_again_when_a_manifest_changes(project, tmp_path):
    lab = Lab(project, {"web/a.lock": "1"}, no_tests=True, setup_cmd=f"echo >> {tmp_path}/count; touch made")
    lab.expect("unproved", "Add b", {"b.txt": ""})
    assert inside(lab, f"test -e made && wc -l < {tmp_path}/count")[1].strip() == "1"
    lab.expect("unproved", "Bump", {"web/a.lock": "2"})
    assert inside(lab, f"test -e made && wc -l < {tmp_path}/count")[1].strip() == "2"
    assert not lab.repo.objects.entry(lab.tree, "made")


def test_failing_set_up_shows_its_output(project):
    with pytest.raises(SetupFailed, match="no such registry"):
        Lab(project, {"a.txt": ""}, setup_cmd="echo no such; echo no such registry; exit 1").enter()


def test_included_files_are_copied_and_never_committed(project):
    lab = Lab(project, {".gitignore": ".env\nsecret\n", ".worktreeinclude": ".env\nloose\n"}, no_tests=True)
    project.write({".env": "A=1", "app/.env": "B=2", "secret": "", "loose": ""})
    lab.expect("unproved", "Stop ignoring", {".gitignore": ""})
    assert inside(lab, "cat .env app/.env; test ! -e secret && test ! -e loose") == (0, "A=1B=2")
    assert not lab.repo.objects.entry(lab.tree, ".env")


def test_the_users_node_modules_are_copied_not_shared(project):
    lab = Lab(project, {"package.json": json.dumps({"dependencies": {"one": "1"}})}, no_tests=True)
    project.write({"node_modules/one/index.js": "1"})
    assert inside(lab, "cat node_modules/one/index.js; echo 2 > node_modules/one/index.js") == (0, "1")
    assert project.read("node_modules/one/index.js") == "1"


def test_a_subfolder_is_set_up_if_a_gate_names_it(project):
    package = json.dumps({"dependencies": {"one": "1"}})
    files = {"web/package.json": package, "docs/package.json": package}
    lab = Lab(project, files, test_cmd="cd web && test -e node_modules/one/index.js")
    project.write({"web/node_modules/one/index.js": ""})
    assert lab.baseline().ok
    assert not (lab.workspace.path / "docs/node_modules").exists()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_the_final_gate_installs_from_the_lock_file(project):
    package = {"scripts": {"test": "node test.js"}, "dependencies": {"one": "file:one"}}
    files = {
        "package.json": json.dumps(package),
        "one/package.json": '{"name": "one", "version": "1.0.0"}',
        "one/index.js": "",
        "test.js": "require('one'); require('by-hand');",
    }
    project.write(files)
    subprocess.run(["npm", "install", "--no-audit", "--silent"], cwd=project.root, check=True)
    project.write({"node_modules/by-hand/index.js": ""})
    lab = Lab(project, {**files, "package-lock.json": project.read("package-lock.json")})
    assert lab.baseline().ok
    assert "Cannot find module 'by-hand'" in lab.final().failure
