"""A pytest plugin that writes each test's result as a line of JSON.

It runs in the project's Python, which may be old and cannot import gitralph.
"""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

import pytest

# Taken out of the environment, so that a pytest that the tests start does not report too.
_REPORT = os.environ.pop("GITRALPH_REPORT", None)
_ONLY = set(json.loads(os.environ.pop("GITRALPH_ONLY", "[]")))
_ROOT = Path(os.environ.get("GITRALPH_ROOT", ".")).resolve()


def _write(*rows: tuple[str, str]) -> None:
    if _REPORT:
        with Path(_REPORT).open("a") as report:
            report.writelines(json.dumps(row) + "\n" for row in rows)


class Reporter:
    def __init__(self, config: Any) -> None:
        self._rootdir = Path(str(config.rootdir)).resolve()
        self._raised: set[str] = set()

    def _id(self, nodeid: str) -> str:
        file, separator, name = nodeid.partition("::")
        return os.path.relpath(self._rootdir / file, _ROOT) + separator + name

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            _write((self._id(report.nodeid).partition("::")[0], "broken"))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        if call.when == "call":
            (self._raised.add if call.excinfo else self._raised.discard)(item.nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            _write((self._id(report.nodeid), "failed"))
        elif report.skipped or (report.passed and report.when == "call"):
            # A test that raised has not passed, whatever another plugin made of its report.
            passed = report.passed and report.nodeid not in self._raised and not hasattr(report, "wasxfail")
            _write((self._id(report.nodeid), "passed" if passed else "skipped"))

    def pytest_unconfigure(self) -> None:
        _write(("", "ended"))


class Narrower:
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        unwanted = os.path.relpath(collection_path.resolve(), _ROOT) not in _ONLY
        return (unwanted and collection_path.is_file() and collection_path.name != "__init__.py") or None


def pytest_configure(config: Any) -> None:
    global _configured
    if not _REPORT or _configured:
        return
    _configured = True
    # Every test needs a result, also after one has failed.
    config.option.continue_on_collection_errors = True
    config.option.maxfail = 0
    config.pluginmanager.register(Reporter(config))
    if _ONLY and int(pytest.__version__.partition(".")[0]) >= 7:
        config.pluginmanager.register(Narrower())


_configured = False
_write(("", "began"))
