import re

import pytest

from gitralph import tasks
from gitralph.git import Repo
from gitralph.runner.starting.choosing import StartRequest
from gitralph.runner.starting.opening import prepare
from gitralph.workflow.tracing import unnamed

FOLDER = "specs/007-greeting"
DOCUMENTS = {
    f"{FOLDER}/spec.md": "- **FR-001**: greets\n- **FR-002**: waves\n",
    f"{FOLDER}/plan.md": "A plan\n",
    f"{FOLDER}/tasks.md": "- [ ] T001 Add one (FR-001)\n- [ ] T002 Add two\n",
}


def opened(project, **request):
    return prepare(Repo.discover(project.root), StartRequest(workflow="speckit", **request)).state


def test_a_goal_runs_the_whole_pipeline(flow):
    vague = {"findings": [{"title": "Small", "severity": "low"}, {"title": "Vague", "severity": "CRITICAL"}]}
    mixed = {"findings": [{"title": "Which licence?", "needs_person": True}, {"title": "It never waves"}]}
    fix = "test ! -e wave.sh || exit 1; echo wave > wave.sh; echo 'test -f wave.sh' > tests/test_wave.sh"
    flow.replies(
        clarify=["true", ("more Clear; echo broken > app.sh", vague)],
        review=[("echo wave > wave.sh", mixed), (fix, mixed)],
    )
    output = flow.run("start", "--workflow", "speckit", "a greeting")
    assert flow.steps == (
        "constitution specify clarify clarify clarify plan tasks analyze implement review review review"
    )
    project = flow.project
    assert project.trailers("Ralph-Result", "ralph/a-greeting").count("failed") == 2  # silence, and no test
    assert "docs(clarify): Vague" in project.git("log", "--format=%s", "ralph/a-greeting")
    assert project.read("specs/001-a-greeting/spec.md").endswith("Clear")
    assert "- [x] Add one" in project.read("specs/001-a-greeting/tasks.md")
    assert project.read("app.sh") == "echo app\n" and project.read("wave.sh") == "wave\n"
    assert "the fault is still there: It never waves" in flow.prompts("review")[1]
    assert "Which licence?" in output
    assert not project.git("status", "--porcelain")


def test_an_uncommitted_folder_is_analysed_built_and_ticked(flow):
    project = flow.project
    project.write({**DOCUMENTS, ".specify/memory/constitution.md": "Be kind\n"})
    stalls = [{"findings": [{"title": "Unclear"}]}] * 2
    flow.replies(analyze=[(f"echo Better > {FOLDER}/plan.md", stalls[0]), *stalls])
    output = flow.run("start", "--workflow", "speckit", "--prd", FOLDER)
    assert flow.steps == "analyze analyze analyze implement implement review"
    assert "did not find: FR-002." in flow.prompts("analyze")[0] and "Be kind" in flow.prompts("analyze")[0]
    assert "No task names these requirements of spec.md: FR-002." in output
    assert "two turns changed nothing" in output
    assert project.read(f"{FOLDER}/tasks.md").count("[x]") == 2
    assert project.read(f"{FOLDER}/plan.md") == "Better\n"
    assert "Every task" in flow.run("start", "--workflow", "speckit", "--prd", FOLDER)


@pytest.mark.parametrize(
    ("present", "first"), [(0, None), (1, "clarify"), (2, "tasks"), (3, "analyze"), (4, "implement")]
)
def test_it_finds_its_own_start(flow, present, first):
    (flow.project.root / FOLDER).mkdir(parents=True)
    files = [*DOCUMENTS.items(), (f"{FOLDER}/tasks.md", "- [x] T001 Add one\n- [ ] T002 Add two\n")]
    flow.project.write(dict(files[:present]))
    assert opened(flow.project, prd=flow.project.root / FOLDER).options.first == first


def test_a_folder_is_found_by_any_of_its_names(flow):
    project = flow.project
    project.write({**DOCUMENTS, "specs/002-other/spec.md": "Other\n"})
    requests = [
        {"goal": "greeting"},
        {"goal": FOLDER},
        {"name": "007"},
        {"prd": project.root / FOLDER / "spec.md"},
    ]
    project.git("switch", "-qc", "007-greeting")
    for request in [*requests, {}]:
        assert opened(project, **request).options.variables["folder"] == FOLDER
    assert opened(project, goal="wave").options.variables["folder"] == "specs/008-wave"


def test_a_new_folder_follows_the_projects_layout_and_open_sessions(flow):
    flow.project.commit(
        {".specify/specs/003-old/spec.md": "Old\n", ".specify/memory/constitution.md": "Be kind\n"}
    )
    flow.run("start", "--workflow", "speckit", "greet", "--stop-after", "specify")
    assert flow.steps == "specify"
    assert opened(flow.project, goal="wave").options.variables["folder"] == ".specify/specs/005-wave"


def test_a_session_can_start_from_another_branch(flow):
    flow.project.git("switch", "-qc", "other")
    tip = flow.project.commit({"more.sh": "true\n"})
    flow.project.git("switch", "-q", "main")
    state = opened(flow.project, goal="wave", base="other")
    assert (state.start, state.base) == (tip, "refs/heads/other")


def test_a_requirement_is_named_alone_or_in_a_range():
    spec = " ".join(f"FR-{number:03}" for number in (1, 2, 3, 4, 10, 100)) + " <!-- FR-999 -->"
    listed = tasks.read(b"FR-004 is prose\n\n- [ ] Add (FR-001..FR-003)\n  Also FR-100\n", "tasks.md")
    assert unnamed(spec, re.compile(r"FR-\d+"), listed) == ["FR-004", "FR-010"]


@pytest.mark.parametrize("committed", [False, True])
def test_an_edit_in_the_checkout_joins_what_a_step_made_of_the_same_document(flow, committed):
    project, spec = flow.project, f"{FOLDER}/spec.md"
    (project.commit if committed else project.write)(DOCUMENTS)
    flow.replies(analyze=[(f"echo Theirs >> {spec}", {"findings": [{"title": "Vague"}]})])
    flow.run("start", "--workflow", "speckit", "--prd", FOLDER, "--stop-after", "analyze")
    project.write({spec: "Mine\n" + project.read(spec)})
    flow.replies(implement=[(f"grep Mine {spec}; grep Theirs {spec}; work", None)])
    assert f"Took in your changes to {spec}." in flow.run("start")
    assert "failed" not in project.trailers("Ralph-Result", "ralph/007-greeting")
    assert project.read(spec) == f"Mine\n{DOCUMENTS[spec]}Theirs\n"
