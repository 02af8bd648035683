"""Files that running a project leaves behind, and that are no part of anyone's work."""

import re
from fnmatch import fnmatchcase

from gitralph.resources import IO_FOLDER

# Never part of a change, whatever the project's ignore files say or leave out.
LITTER = (
    f"/{IO_FOLDER}",
    "node_modules",
    ".venv",
    "__pycache__/",
    "*.pyc",
    "*.egg-info/",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".hypothesis/",
    ".coverage",
    ".coverage.*",
    "htmlcov/",
    ".nyc_output/",
    ".eslintcache",
    ".DS_Store",
)


CACHE_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")
# Ignored folders that are too dear to make again for every run.
DEPENDENCIES = frozenset({"node_modules", ".venv", "venv", ".tox", "target", ".gradle", "vendor"})


_BY_PRODUCT = re.compile(
    r"(^|/)(\.[^/]*|dist|build|out|obj|coverage|tmp|logs?)/|\.(log|lock|o|so|class|tsbuildinfo)$"
)


def is_litter(path: str) -> bool:
    parts = path.rstrip("/").split("/")
    return any(fnmatchcase(part, pattern.strip("/")) for part in parts for pattern in LITTER)


def is_by_product(ignored: str) -> bool:
    """Whether nobody would miss this ignored file, or folder with its slash."""
    is_dependency = not DEPENDENCIES.isdisjoint(ignored.split("/"))
    return is_litter(ignored) or is_dependency or bool(_BY_PRODUCT.search(ignored))
