"""Pointing the real agent CLIs at the mock model, from a scratch HOME and with a made-up key."""

import json
from dataclasses import dataclass

import tomlkit

ENGINES = ("claude", "codex", "opencode", "gemini")
KEY = "mock-key"
# A 429 with the headers that make the CLI give up at once, or soon, so that the runner has to back off.
RATE_LIMIT = {
    "claude": [{"error": "rate_limit", "retry_after": 3600}],
    "codex": [{"error": "rate_limit"}],
    "opencode": [{"error": "rate_limit", "retry_after": 0}] * 6,
    "gemini": [{"error": "rate_limit"}],
}


@dataclass(frozen=True)
class RealAgent:
    """`env` goes into the environment, and `settings` into Settings or, as `config`, a config.toml."""

    env: dict
    settings: dict

    @property
    def config(self):
        return tomlkit.dumps(self.settings)


def real_agent(engine, url, home, node_tools):
    """Write the files that `engine` needs in `home` to talk to the mock at `url`."""
    env, files, model = _SETUPS[engine](url)
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content)
    settings = {"engine": engine, "model": model, "engines": {engine: {"path": str(node_tools / engine)}}}
    return RealAgent(env, settings)


def _claude(url):
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    return env, {}, "sonnet"


def _codex(url):
    provider = {"name": "mock", "base_url": f"{url}/v1", "env_key": "MOCK_KEY", "wire_api": "responses"}
    config = {
        "model_provider": "mock",
        "check_for_update_on_startup": False,
        "model_providers": {"mock": provider},
        "analytics": {"enabled": False},
        "features": {"plugins": False},
    }
    return {"MOCK_KEY": KEY}, {".codex/config.toml": tomlkit.dumps(config)}, "mock-model"


def _opencode(url):
    model = {"cost": {"input": 3, "output": 15}, "variants": {"high": {"reasoningEffort": "high"}}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {"m": model},
    }
    env = {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"mock": provider}}),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "npm_config_offline": "true",  # it would fetch its plugin library
    }
    return env, {}, "mock/m"


def _gemini(url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"maxAttempts": 1, "enableAutoUpdate": False},
    }
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
    return env, {".gemini/settings.json": json.dumps(settings)}, "gemini-2.5-pro"


_SETUPS = {"claude": _claude, "codex": _codex, "opencode": _opencode, "gemini": _gemini}
