import shutil

import pytest

from tests.forge.github import HOST, TOKEN, URL, GitHub


@pytest.fixture
def github(app, origin, monkeypatch):
    """The app's remote looks like GitHub; git reaches the bare repository, and the real `gh` the mock."""
    if not shutil.which("gh"):
        pytest.skip("gh is not installed")
    github = GitHub(origin)
    app.git("config", "--global", f"url.{origin.root}.insteadOf", f"{URL}.git")
    app.git("remote", "set-url", "origin", f"{URL}.git")
    proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), github.address)
    for name, value in {"GH_HOST": HOST, "GH_TOKEN": TOKEN, **proxies}.items():
        monkeypatch.setenv(name, value)
    yield github
    github.close()
