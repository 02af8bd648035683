import pytest

from tests.support import wait_until

RECORD = "specs/login/prototypes/is-it-fast.md"
BUILDS = (
    "usual; mkdir -p lab; echo 'echo TRIAL' | tee lab/keep.sh > lab/junk.sh; git add -A; git commit -qm x"
)
SUGGESTS = """usual; result '{"suggests": {"prototype": "Is it fast?"}}'"""


def reachable(project):
    """The prototype's files in all that any ref reaches, which is all that a push could send."""
    history = project.git("log", "--all", "--format=", "--name-only")
    return sorted({path for path in history.split() if "lab/" in path})


@pytest.fixture
def waiting(code, writer):
    """A spec whose research waits for approval."""
    writer.does(prototype=BUILDS)
    writer.start(code, "--skip", "interview", code=3)
    return code


def test_code_reaches_the_branch_only_for_approved_paths(waiting, writer):
    waiting.ralph("prototype", "Is it fast?", code=3)
    assert "Is it fast?" in writer.prompt("prototype")
    assert reachable(waiting) == []
    status = waiting.ralph("status")
    assert "The prototype is-it-fast waits" in status and "git ralph prototype --keep PATH" in status
    assert "git ralph approve" in status
    assert waiting.json("prototype")["paths"] == ["lab/junk.sh", "lab/keep.sh"]
    assert "did not change 'app.sh'" in waiting.ralph("prototype", "--keep", "app.sh", code=2)

    waiting.ralph("prototype", "--keep", "lab/keep.sh")
    assert reachable(waiting) == ["lab/keep.sh"]
    assert "prototype" not in waiting.ralph("status")
    reviewed = waiting.git("show", f"ralph/login:{RECORD}")
    assert reviewed.startswith("# Prototype: Is it fast?") and reviewed.endswith("- `lab/keep.sh`")
    assert "No prototype waits" in waiting.ralph("prototype", "--keep", "lab/junk.sh", code=2)
    assert (waiting.json("status")["step"], waiting.git("status", "--porcelain")) == ("research", "")

    assert "no longer changes" in waiting.ralph("edit", "prototype.md", "--file", "app.sh", code=2)
    writer.does(implement=f"usual; echo forged > {RECORD}")
    waiting.ralph("start", "--quick")
    assert waiting.read(RECORD).strip() == reviewed
    assert "prototypes/" in writer.prompt("design")


@pytest.mark.slow
def test_kept_code_must_pass_the_gates(waiting, writer):
    writer.does(prototype="usual; rm app.sh")
    waiting.ralph("prototype", "Is it fast?", code=3)
    tip = waiting.git("rev-parse", "ralph/login")
    assert "FAILED tests/test_app.sh" in waiting.ralph("prototype", "--keep", "app.sh", code=1)
    assert waiting.git("rev-parse", "ralph/login") == tip
    waiting.ralph("prototype", "--discard")
    assert waiting.git("diff", "--name-only", tip, "ralph/login") == RECORD


@pytest.mark.slow
def test_review_at_a_terminal(waiting, dialogue):
    run = dialogue(waiting, "prototype", "Is it fast?")
    run.answer("Keep lab/junk.sh", "d")
    run.answer("Keep lab/junk.sh", "")
    assert "+echo TRIAL" in run.shown
    run.answer("Keep lab/keep.sh", "y")
    run.ends()
    assert reachable(waiting) == ["lab/keep.sh"]


@pytest.mark.slow
def test_a_quick_prototype_keeps_nothing_and_does_not_make_the_session_quick(waiting):
    waiting.ralph("prototype", "Is it fast?", "--quick")
    waiting.ralph("prototype", "Is it fast?", "--quick")
    waiting.ralph("prototype", "--keep", "lab", code=2)
    assert reachable(waiting) == []
    assert waiting.git("ls-tree", "--name-only", "ralph/login:specs/login/prototypes").split() == [
        "is-it-fast-2.md",
        "is-it-fast.md",
    ]
    waiting.ralph("approve", code=3)


@pytest.mark.parametrize(
    ("trial", "says"),
    [
        (BUILDS, "Words of prototype"),
        pytest.param(f"{BUILDS}; exit 1", "came to no answer", marks=pytest.mark.slow),
        pytest.param("""result '{"status": "blocked", "question": "Eh?"}'""", "Eh?", marks=pytest.mark.slow),
    ],
)
def test_with_quick_the_agent_decides_and_design_always_follows(code, writer, trial, says):
    writer.does(requirements=SUGGESTS, prototype=trial)
    writer.start(code, "--quick")
    assert writer.steps() == ["research", "requirements", "prototype", "design", "tasks", "implement"]
    assert says in code.read(RECORD)
    assert reachable(code) == []


@pytest.mark.slow
def test_a_kill_leaves_no_code_in_any_ref(code, writer):
    writer.does(research=SUGGESTS, prototype=f"{BUILDS}; if once kill; then hold trial; fi")
    run = code.spawn(
        "start", "Add a login", "--workflow", "spec", "--name", "login", "--quick", *writer.flags
    )
    wait_until(lambda: writer.agent.is_at("trial"))
    run.kill()
    run.communicate()
    code.ralph("start")
    assert writer.steps().count("prototype") == 2
    assert reachable(code) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("decision", "kept"), [(["approve"], []), (["prototype", "--keep", "lab/keep.sh"], ["lab/keep.sh"])]
)
def test_with_no_session_it_gets_its_own(code, writer, decision, kept):
    writer.does(prototype=BUILDS)
    assert "--keep PATH" in code.ralph("prototype", "Is it fast?", *writer.flags, code=3)
    code.ralph(*decision)
    assert reachable(code) == code.git("ls-files", "lab").split() == kept
    assert "Words of prototype" in code.read("specs/is-it-fast/prototypes/is-it-fast.md")
