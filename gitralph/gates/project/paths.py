"""Telling from its path what a file is for."""

import re

_JS = r"[cm]?[jt]sx?"
_CODE = re.compile(
    rf"\.(pyi?|{_JS}|vue|svelte|go|rs|java|kt|scala|swift|cs|c|cc|cpp|h|hpp|m|rb|php|pl|lua|exs?|erl|hs|ml"
    r"|clj|dart|zig|jl|r|sh|bash|bats)$"
)
_TEST_MODULE = re.compile(
    rf"(^|/)(test_[^/]*\.\w+|tests?\.(py|rs|sh|{_JS})|[^/]*[._-](test|spec)s?\.\w+|[^/]*[a-z]Tests?\.\w+"
    rf"|[^/]*\.bats|__tests__/.*\.{_JS}|tests/[^/]*\.rs)$"
)
_TEST_SUPPORT = re.compile(
    r"(^|/)(tests?|e2e|testdata|test_data|__(tests|snapshots|mocks|fixtures)__)/|^(fixtures|golden)/"
    r"|(^|/)(conftest\.py|(vitest|jest)\.setup\.\w+|setupTests\.\w+|spec/.*\.rb)$|\.(snap|golden|ambr)$"
)
_DOC = re.compile(
    r"\.(mdx?|markdown|rst|adoc|[1-9])$|^(docs?|man)/"
    r"|(^|/)(README|CHANGE(S|LOG)|NEWS|LICEN[CS]E|NOTICE|NOTES|AUTHORS|CONTRIBUTING|USAGE)(\.txt)?$",
    re.IGNORECASE,
)
_LOCK = re.compile(r"(^|/)([^/]*\.lockb?|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$")
_MANIFEST = re.compile(
    r"(^|/)(package\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile|go\.mod|Cargo\.toml|Gemfile|composer\.json"
    r"|pom\.xml|build\.gradle(\.kts)?|mix\.exs|[^/]*(requirements|constraints)[^/]*\.(txt|in)"
    r"|requirements/[^/]*\.txt)$"
)


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_test_module(path: str) -> bool:
    return is_code(path) and bool(_TEST_MODULE.search(path))


def is_test(path: str) -> bool:
    """A test module, or a helper, fixture or snapshot."""
    return is_test_module(path) or (bool(_TEST_SUPPORT.search(path)) and not path.endswith("README.md"))


def is_helper(path: str) -> bool:
    """Code that serves the tests, such as a conftest.py or a set-up file."""
    return is_code(path) and is_test(path) and not is_test_module(path)


def is_doc(path: str) -> bool:
    return bool(_DOC.search(path))


def is_lock(path: str) -> bool:
    return bool(_LOCK.search(path))


def is_manifest(path: str) -> bool:
    """Says what to install; lock files included."""
    return is_lock(path) or bool(_MANIFEST.search(path))
