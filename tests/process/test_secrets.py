import json

import pytest

from gitralph.process import Secrets

VALUE = "k3J9x-Qw81_zzPl0"


@pytest.mark.parametrize(
    "name, value, secret",
    [
        ("ANTHROPIC_API_KEY", VALUE, VALUE),
        ("PGPASSWORD", VALUE, VALUE),
        ("npm_config__authToken", VALUE, VALUE),
        ("AWS_SECRET_ACCESS_KEY", "/K7MDENG/bPxRfiCY9", "/K7MDENG/bPxRfiCY9"),
        ("MY_SECRET", "correct-horse-battery-staple", "correct-horse-battery-staple"),
        ("DATABASE_URL", f"postgres://app:{VALUE}@db/app", VALUE),
        ("REDIS_URL", "redis://:p%40ss9Xw1z@db", "p@ss9Xw1z"),
        ("SIGNING_KEY", "line1Aa\nline2Bb", json.dumps("line1Aa\nline2Bb")[1:-1]),
    ],
)
def test_secrets_are_found_and_replaced(name, value, secret, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # holds the parameters
    monkeypatch.setenv(name, value)
    secrets = Secrets.from_env()
    assert secrets.redact(f"a {secret} b") == f"a [redacted {name}] b"
    assert secrets.scrub(b"\xff" + secret.encode()) == f"\xff[redacted {name}]".encode("latin-1")
    assert secrets.names_in(secret.encode()) == [name]


@pytest.mark.parametrize(
    "name, value",
    [
        *(
            ("DB_PASSWORD", dummy)
            for dummy in ("", "true", "postgres", "Password123", "test-secret", "12345678")
        ),
        ("API_KEY", "your-api-key-goes-here"),
        ("API_KEY", "xxxxxxxxxxxxxxxxxxxx"),
        ("DATABASE_URL", "postgres://postgres:postgres@localhost/app"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/google/key.json"),
        ("TOKEN_URL", "https://example.com/oauth/token"),
        ("GIT_CONFIG_KEY_0", "credential.useHttpPath"),
        ("STRIPE_PUBLIC_KEY", VALUE),
        ("TOKENIZERS_PARALLELISM", VALUE),
        ("GIT_AUTHOR_DATE", VALUE),
    ],
)
def test_no_false_alarms(name, value, monkeypatch):
    monkeypatch.setenv(name, value)
    assert Secrets.from_env().names_in(value.encode()) == []


def test_a_secret_that_holds_another_is_replaced_whole(monkeypatch):
    monkeypatch.setenv("A_TOKEN", VALUE)
    monkeypatch.setenv("B_TOKEN", VALUE + "more")
    assert Secrets.from_env().redact(VALUE + "more") == "[redacted B_TOKEN]"
