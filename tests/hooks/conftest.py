from tests.forge.remotes import origin  # noqa: F401
