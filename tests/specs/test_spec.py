import pytest

from tests.support import Project

DOCUMENTS = ["research", "requirements", "design", "tasks"]
TWO = "- [ ] 1.1 Add the form\n  - **Do**: one field\n- [ ] 1.2 Add the check\n  - **Do**: compare\n"
ASKS_ONCE = """if once ask; then result '{"status": "blocked", "question": "Which users?"}'; else usual; fi"""


def test_quick_asks_nothing_and_merges_the_documents_with_the_code(code, writer):
    writer.does(research="""usual; echo stray > stray.sh; result '{"suggests": {"triage": "a $big goal"}}'""")
    output = writer.start(code, "--quick", "--tasks-size", "coarse")

    assert writer.steps() == [*DOCUMENTS, "implement"]
    assert "Suggested: git ralph triage 'a $big goal'" in output
    assert "Make the tasks coarse" in writer.prompt("tasks")
    assert "Words of design" in writer.prompt("implement")
    assert code.git("ls-files", "specs", "stray.sh").split() == sorted(
        f"specs/login/{n}.md" for n in DOCUMENTS
    )
    assert code.read("specs/login/tasks.md") == "- [x] 1.1 Add the feature\n"
    assert code.git("status", "--porcelain") == ""


def test_without_a_terminal_it_stops_for_the_interview_and_each_document(code, writer):
    writer.does(
        interview=ASKS_ONCE, research="""usual; result '{"suggests": {"prototype": "Is it fast?"}}'"""
    )
    assert "Which users?" in writer.start(code, code=3)
    code.ralph("say", "Only staff")
    code.ralph("start", code=3)
    assert "Only staff" in writer.prompt("interview") and "Words of interview" in writer.prompt("research")
    assert "git ralph prototype 'Is it fast?'" in code.json("status")["message"]

    for step in DOCUMENTS:
        assert writer.steps()[-1] == step
        assert not (code.root / "specs").exists()
        code.ralph("approve", code=0 if step == "tasks" else 3)
    assert writer.steps() == ["interview", "interview", *DOCUMENTS, "implement"]
    assert code.json("status")["state"] == "merged"


def test_at_a_terminal_a_person_answers_reads_edits_sends_back_and_approves(code, writer, dialogue):
    writer.does(interview=ASKS_ONCE)
    start = ("start", "Add a login", "--workflow", "spec", "--name", "login", *writer.flags)
    run = dialogue(code, *start, GIT_EDITOR="echo My own line. >>")
    run.answer("Your answer", "Only staff")
    run.answer("[a]pprove", "r")
    run.answer("[a]pprove", "e")
    assert "Words of research" in run.shown
    run.answer("[a]pprove", "a")
    run.answer("[a]pprove", "s")
    run.answer("What should change", "Cover lost passwords")
    for _ in ("requirements", "design", "tasks"):
        run.answer("[a]pprove", "a")
    run.ends()

    assert writer.steps()[2:] == ["research", "requirements", "requirements", "design", "tasks", "implement"]
    assert "Cover lost passwords" in writer.prompt("requirements")
    assert code.read("specs/login/research.md").endswith("My own line.\n")


@pytest.mark.slow
def test_any_step_runs_again(code, writer):
    writer.start(code, "--quick", "--stop-after", "tasks")
    code.ralph("start", "--from", "research", "--stop-after", "research")
    assert writer.steps() == [*DOCUMENTS, "research"]
    assert "Revise it in place" in writer.prompt("research")

    code.ralph("start", "--from", "implement")
    code.ralph("start", "--from", "design", "--quick", *writer.flags)
    assert writer.steps("login-2") == ["design", "tasks"]
    assert code.read("specs/login/design.md") == "Words of design in iteration 1.\n"


@pytest.mark.parametrize(
    ("present", "options", "steps"),
    [
        (2, ["--prd", "specs/login"], ["design", "tasks", "implement"]),
        pytest.param(4, ["--workflow", "spec", "login"], ["implement"], marks=pytest.mark.slow),
        pytest.param(0, ["--workflow", "spec"], [*DOCUMENTS, "implement"], marks=pytest.mark.slow),
    ],
)
def test_an_uncommitted_smart_ralph_folder_resumes(code, writer, present, options, steps):
    texts = {f"{name}.md": f"Their {name}.\n" for name in DOCUMENTS} | {
        "tasks.md": TWO.replace("[ ]", "[x]", 1)
    }
    files = {
        **dict(list(texts.items())[:present]),
        ".progress.md": "Goal: login\n",
        ".ralph-state.json": "{}",
    }
    code.write({f"specs/login/{name}": text for name, text in files.items()})
    code.ralph("start", *options, "--quick", *writer.flags)

    assert writer.steps() == steps
    assert "[ ]" not in code.read("specs/login/tasks.md")
    assert present == 4 or ".progress.md` holds the original goal" in writer.prompt("design")
    assert not present or code.read("specs/login/research.md") == "Their research.\n"


@pytest.mark.parametrize("finish", ["merge", pytest.param("keep", marks=pytest.mark.slow)])
def test_refactor_revises_in_order_and_reopens_only_what_changed(code, writer, finish):
    writer.writes(tasks=TWO)
    writer.start(code, "--quick", "--finish", finish)
    writer.writes(tasks=TWO.replace("compare", "compare in constant time"))
    code.ralph("refactor", "Timing leaks", "--quick", *writer.flags)

    session = code.json("status")["name"]
    assert writer.steps()[6:] == ["requirements", "design", "tasks"]
    for step in DOCUMENTS[1:]:
        assert all(told in writer.prompt(step, session) for told in ("Timing leaks", "keeps prices in cents"))
    assert code.task_states() == ["done", "open"]

    code.ralph("start", "--finish", "merge")
    assert writer.agent.tasks[9:] == ["1.2"]
    assert code.read("specs/login/tasks.md") == TWO.replace("compare", "compare in constant time").replace(
        "[ ]", "[x]"
    )


def test_refactor_needs_a_spec(code):
    assert "not a spec's" in code.ralph("refactor", code=2)
    assert "specs/nope/requirements.md does not exist" in code.ralph("refactor", "--name", "nope", code=2)


def test_approve_goes_on_after_a_stop_but_not_over_uncommitted_edits(code, writer):
    writer.start(code, "--stop-after", "research")
    branch = Project(code.ralph("path").strip())
    branch.write({"specs/login/research.md": "Mine\n"})
    assert "git ralph edit research.md --file" in code.ralph("approve", code=2)
    branch.git("commit", "-qam", "Correct the research")
    assert "requirements waits" in code.ralph("approve", code=3)
    assert "Mine" in writer.prompt("requirements")
