"""What the checks tell the agent, the referee and the user."""

from collections.abc import Collection, Sequence

from gitralph.gates.change.diff import Diff
from gitralph.gates.running.results import Outcome
from gitralph.gates.source.units import REST, Unit
from gitralph.gates.types import OUTPUT_CHARS, Concern
from gitralph.session.records import Gate
from gitralph.text import at_most, head, one_line, printable

_MOST_ITEMS = 10
_GIVE_A_REASON = 'say why under "reason" in the JSON file at $RALPH_RESULT'
NO_TEST_RAN = (
    "No test ran, and a run of zero tests is not a pass. The project's test command must run at least one."
)
ONLY_SEARCHES = (
    "The owed tests only search the text of the code and do not run it, so they cannot show that the task "
    "is done. Leave them as they are, and add a test that runs the code."
)
NO_TEST_WRITTEN = "The task asks for tests, but the change adds none that runs and checks something."
_MAY_FAIL = (
    "A new test may fail, or fail to import, until a later task writes the code: the gates excuse it. "
    "Do not skip it or mark it as expected to fail."
)
NOTHING_REPAIRED = (
    "No file was changed. The gates failed in a fresh checkout, where only what is committed or declared "
    "as a dependency counts: ignored files and packages installed by hand are not there."
)


def bounded(text: str) -> str:
    return head(printable(text), OUTPUT_CHARS + 1500)


def listed(items: Sequence[str]) -> str:
    return "\n".join(f"- {one_line(item, 140)}" for item in at_most(_MOST_ITEMS, items))


def failed(gate: Gate, outcome: Outcome, excused: Collection[str] = ()) -> str:
    how = "ran out of time" if outcome.timed_out else "failed"
    tests = sorted(test for test in outcome.failures if test not in excused)
    name = gate.name if gate.kind == "hook" else one_line(gate.command)
    return bounded("\n\n".join(filter(None, [f"`{name}` {how}.", listed(tests), outcome.output])))


def _concerns(concerns: Sequence[Concern]) -> str:
    return listed([f"{concern.path}: {concern.what}" for concern in concerns])


def weakened(concerns: Sequence[Concern]) -> str:
    judge = "a person" if any(concern.grave for concern in concerns) else "a referee"
    return (
        f"The change weakens or alters the checks that were there:\n{_concerns(concerns)}\n\n"
        "Leave those as they were and make the code satisfy them; new tests can be added beside them. "
        f"If the task itself needs this change, make it and {_GIVE_A_REASON}: {judge} will then review it."
    )


def question_about(concerns: Sequence[Concern]) -> str:
    return f"The change alters checks that were there. Does the task need that?\n{_concerns(concerns)}"


def missing_proof(diff: Diff, *, has_substance: bool, has_gate: bool) -> str:
    if diff.is_empty:
        return "No file was changed, and the task asks for more than a check."
    if not has_gate:
        return (
            "Nothing tests this change: the project has no test command yet. Tests are found for pytest, "
            "a `test` script in package.json, go.mod, Cargo.toml, or a Makefile's `test` target."
        )
    if not diff.tests:
        return "No test was added or changed, so nothing shows that the task is done."
    if not has_substance:
        return (
            "The new tests check nothing: they would pass whatever the code did, "
            "or they only search its text and do not run it."
        )
    return "No new test fails without this change and passes with it, so none shows that the task is done."


def ask_for_proof(missing: str, diff: Diff) -> str:
    other = "it is already done" if diff.is_empty else "no test can show it"
    return (
        f"{missing}\n\nDo the task, with a test that fails without your change and passes with it. "
        f"If {other}, {_GIVE_A_REASON}: a referee will then decide."
    )


def ask_for_tests(missing: str) -> str:
    return f"{missing}\n\n{_MAY_FAIL} If no test is needed, {_GIVE_A_REASON}: a referee will then decide."


def muted(tests: Sequence[tuple[str, Unit]]) -> str:
    places = [path if unit.name == REST else f"{path}: `{unit.name}`" for path, unit in tests]
    return f"These new tests are skipped or expected to fail, so no later task has to make them pass:\n{listed(places)}"


def ask_to_unmark(muted: str) -> str:
    return (
        f"{muted}\n\nRemove the marks (`xfail`, `skip`, `.fails`, `.failing`, `.todo`) and keep the tests. "
        f"{_MAY_FAIL} If a mark has to stay, {_GIVE_A_REASON}: a referee will then decide."
    )


def still_owed(asked: str, outcomes: Sequence[Outcome]) -> str:
    """For a task that may have been meant to make the owed tests pass."""
    output = next((outcome.output for outcome in outcomes if not outcome.ok), "")
    hint = "Tests from an earlier task still fail. If they cover this task, it is enough to make them pass:"
    return bounded(f"{asked}\n\n{hint}\n\n{output}") if output else asked


def bad_summary(outcome: Outcome) -> str:
    return bounded(
        'The commit-msg hook refuses your "summary", which becomes the body of the commit message. '
        f"Keep the files as they are and reword it.\n\n{outcome.output}"
    )
