"""Every suite of cases, and what each needs of the machine."""

import os
import shutil

import pytest

from tests.gates import node_cases, other_cases, pytest_cases

SUITES = {
    "pytest": pytest_cases.SUITE,
    "vitest": node_cases.VITEST,
    "jest": node_cases.JEST,
    "go": other_cases.GO,
    "cargo": other_cases.CARGO,
    "sh": other_cases.SHELL,
    "make": other_cases.MAKE,
}


def provide_tools(request, name):
    """Put the suite's test runner on PATH, or skip."""
    monkeypatch, factory = map(request.getfixturevalue, ("monkeypatch", "tmp_path_factory"))
    if package := SUITES[name].node_package:
        programs = factory.mktemp("node")
        (programs / package).symlink_to(request.getfixturevalue("node_tools") / package)
        monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setenv("npm_config_update_notifier", "false")
    elif not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    monkeypatch.setenv("GOCACHE", str(factory.getbasetemp() / "go-cache"))


def marked(*values, quick):
    return pytest.param(*values, marks=() if quick else pytest.mark.slow, id="-".join(values))
