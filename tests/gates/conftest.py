import pytest


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    """The gates start pytest hundreds of times, and need none of this environment's plugins."""
    plugins = ("hypothesispytest", "xdist", "xdist.looponfail", "platformdirs", "pastebin", "junitxml")
    monkeypatch.setenv("PYTEST_ADDOPTS", " ".join(f"-p no:{name}" for name in plugins))
