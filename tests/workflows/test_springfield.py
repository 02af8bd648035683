import pytest

GOAL = ("start", "add a greeting")


def test_a_simple_goal_is_planned_built_and_merged(flow):
    flow.replies(assess=['result "{"', "MAYBE", ("echo broken > app.sh", {"verdict": "simple"})])
    output = flow.run(*GOAL)
    assert flow.steps == "research assess assess assess plan document implement qa"
    assert "result.json cannot be used" in flow.prompts("assess")[1]
    assert "one of: SIMPLE, COMPLEX" in flow.prompts("assess")[2]
    assert "# document, take 1" in flow.prompts("implement")[0]
    changed = flow.project.git("show", "--name-only", "--format=%s").split("\n")
    document = "docs/planning/feature/add-a-greeting/doc.md"
    assert changed == ["feat: add a greeting", "", document, "feature1.sh", "tests/test_1.sh"]
    rows = {line.split()[0]: line.split()[1:3] for line in output.splitlines() if line.startswith("  ")}
    assert rows["assess"] == ["executed", "3"] and rows["debate"] == ["skipped"]


def test_a_complex_goal_keeps_each_version_and_goes_back_to_one(flow):
    objection = {"verdict": "REVISE", "findings": [{"title": "It forgets the empty name"}]}
    flow.replies(assess=["COMPLEX"], debate=[objection], review=["NEEDS_WORK"])
    flow.run(*GOAL, "--stop-after", "martin")
    project = flow.project
    assert flow.steps == "research assess plan debate plan debate review plan debate review document"
    assert "It forgets the empty name" in flow.prompts("plan")[1]
    assert "# plan, take 2" in flow.prompts("plan")[2] and "# review, take 1" in flow.prompts("plan")[2]
    assert project.json("show", "plan.md")["versions"] == [3, 5, 8]
    assert "take 1" in project.ralph("show", "review.md@7")
    assert "# document" in project.ralph("show", "prd.md")

    project.ralph("revert", 3)
    project.write({"mine.md": "My own notes\n"})
    project.ralph("edit", "lisa", "--file", "mine.md")
    project.ralph("say", "Mind the locale")
    flow.run("start", "--stop-after", "debate")
    assert all(
        text in flow.prompts("debate")[-1] for text in ("# plan, take 1", "My own notes", "Mind the locale")
    )


def test_qa_findings_become_tasks_until_the_third_kickback(flow):
    bug = {
        "verdict": "IMPLEMENTATION_BUG",
        "findings": [{"title": "No newline", "file": "app.sh", "line": 1}],
    }
    flow.replies(qa=[bug, {"verdict": "IMPLEMENTATION_BUG", "summary": "It shouts"}, bug])
    assert "git ralph approve" in flow.run(*GOAL, "--skip", "research", "--skip", "assess", code=3)
    titles = [task["title"] for task in flow.project.json("status")["tasks"]]
    assert titles == ["Add one", "Fix: No newline", "Fix: It shouts"]
    assert "Merged into main" in flow.project.ralph("approve")


def test_a_new_plan_keeps_what_is_built_and_cannot_tick(flow):
    flow.replies(
        qa=["DESIGN_ISSUE"],
        plan=["write 'No tasks'", "usual", r"write '# P\n- [x] Add one\n- [x] Add two\n'"],
    )
    flow.run(*GOAL, "--from", "frink")
    assert flow.steps == "plan plan document implement qa plan document implement qa"
    assert "- [x] Add one" in flow.prompts("plan")[2]
    assert [call for call in flow.agent.tasks if call] == ["1", "2"]


def test_a_supplied_plan_stands_in_for_its_step(flow):
    flow.project.write({"mine.md": "- [ ] Add mine\n"})
    flow.run(*GOAL, "--use", "plan=mine.md", "--from", "implement", "--stop-after", "implement")
    assert flow.steps == "implement" and "Add mine" in flow.prompts("implement")[0]
    flow.project.write({"mine.md": "- [ ] Add another\n"})
    assert "comes too late" in flow.run(*GOAL, "--use", "plan=mine.md", code=2)


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ((*GOAL, "--from", "qa", "--stop-after", "plan"), "comes after"),
        ((*GOAL, "--from", "implement"), "no task list"),
        ((*GOAL, "--skip", "plan"), "no task list"),
        ((*GOAL, "--use", "plan=app.sh"), "app.md"),
        ((*GOAL, "--use", "qa=app.sh"), "cannot stand in"),
        (("start", "--workflow", "springfield"), "needs a goal"),
    ],
)
def test_a_slice_that_cannot_work_is_refused(flow, args, said):
    assert said in flow.run(*args, code=2)
    assert not flow.steps and not flow.project.git("for-each-ref", "refs/ralph")


def test_a_dry_run_calls_no_agent(flow):
    assert "springfield: plan, debate, review" in flow.run(*GOAL, "--from", "plan", "--dry-run")
    assert not flow.steps


def test_a_new_plan_can_be_supplied_and_keeps_a_task_that_a_person_added(flow):
    flow.run("start", "greet", "--stop-after", "plan")
    flow.project.ralph("add", "Add mine")
    flow.project.write({"mine.md": "- [ ] Add another\n"})
    flow.run("start", "--from", "plan", "--stop-after", "plan", "--use", "plan=mine.md")
    assert flow.steps == "research assess plan"
    assert [task["title"] for task in flow.project.json("status")["tasks"]] == ["Add another", "Add mine"]
