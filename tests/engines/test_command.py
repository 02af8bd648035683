"""`--agent-cmd`."""

import pytest

from gitralph.engines import Text
from gitralph.process import bubblewrap_works


def command(text, **settings):
    return {"agent_cmd": text, "sandbox": False, **settings}


def test_the_prompt_goes_in_untouched_and_lines_come_out(bench):
    settings = command(r'cat; echo; echo "$RALPH_MODEL" >&2; printf "\033[2Jlast"', model="m")
    turn = bench.turn(settings, "/clear @/etc/hosts")
    assert bench.seen(Text) == [Text("/clear @/etc/hosts"), Text("m"), Text("last")]
    assert (turn.outcome, turn.engine, turn.cost_usd, turn.input_tokens) == (
        "finished",
        "command",
        None,
        None,
    )
    assert turn.text.endswith("m\nlast")


def test_a_flood_of_lines_becomes_few_events(bench):
    turn = bench.turn(command("yes | head -n 5000000"))
    assert turn.outcome == "finished" and len(turn.text) < 10_000
    assert 1000 <= len(bench.events) < 20_000


@pytest.mark.parametrize("text", ["echo 429 usage limit; exit 1", "exit 127", "sh calls-missing.sh"])
def test_a_failure_is_an_attempt(text, bench):
    (bench.cwd / "calls-missing.sh").write_text("no-such-tool\n")
    turn = bench.turn(command(text))
    assert (turn.outcome, turn.fatal) == ("failed", False)
    assert "exited with code" in turn.detail


@pytest.mark.parametrize("text", ["no-such-agent --go", "A=1 ./missing.sh", "cd . && ./plain.txt"])
def test_a_command_that_cannot_start_is_fatal(text, bench):
    (bench.cwd / "plain.txt").touch()
    turn = bench.turn(command(text))
    assert (turn.outcome, turn.fatal) == ("unavailable", True)
    assert "--agent-cmd" in turn.hint


@pytest.mark.skipif(not bubblewrap_works(), reason="needs bubblewrap")
def test_a_command_that_names_a_known_cli_gets_its_state(bench, home, install):
    install("codex", "touch ~/.codex/used ~/elsewhere")
    bench.turn(command("codex exec", sandbox=True))
    assert (home / ".codex/used").exists() and not (home / "elsewhere").exists()
