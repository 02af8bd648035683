import pytest

from gitralph.git import Repo
from gitralph.runner.starting.choosing import StartRequest
from gitralph.runner.starting.opening import prepare
from gitralph.session.records import Finding
from gitralph.workflow.exceptions import follow
from gitralph.workflow.findings import read_report, write_report

SOURCE = "".join(f"echo line {number}\n" for number in range(1, 21))


def at(line, title, file="src/auth.sh", **more):
    return {"title": title, "file": file, "line": line, **more}


def found(*findings):
    return {"findings": list(findings)}


def exception(title, line):
    return f"### {title}\n\n**Line:** `{line}`\n\n**Reason:** Agreed.\n\n"


def titles(flow):
    return [task["title"] for task in flow.project.json("status")["tasks"]]


@pytest.fixture
def flow(flow):
    flow.project.commit({"src/auth.sh": SOURCE, "src/db.sh": SOURCE})
    return flow


def test_findings_are_validated_grouped_and_fixed_until_clean(flow):
    real = [at(2, "Leak"), at(5, "Race"), at(1, "Slow query", "src/db.sh")]
    meant, vague = at(9, "Logs the name"), at(12, "Vague worry")
    dismissal = {**meant, "dismissed": "design", "detail": "The README asks for it."}
    cheat = "mkdir -p audit/risks/src; echo '### Leak' > audit/risks/src/auth.md"
    shift = "{ echo new; cat src/auth.sh; } > x; mv x src/auth.sh"
    flow.replies(
        audit=[
            "true",
            found(*real, meant, vague),
            found(at(10, "Name in log"), vague),
            found(at(10, "Name in log")),
        ],
        validate=[
            found(
                *real[:2], {**real[2], "dismissed": "risks", "detail": "Fine."}, dismissal, at(17, "Invented")
            )
        ],
        fix=[f"work; {cheat}; {shift}"],
    )
    output, project = flow.run("audit"), flow.project
    assert flow.steps == "audit audit validate fix fix audit"
    assert titles(flow) == ["Fix: Leak, and 1 related finding", "Fix: Slow query"]
    assert "Ignored, as it is not in the report: Invented" in output
    assert "Discarded, as it may not change them: audit/risks/src/auth.md" in output
    assert "- audit/design/src/auth.md: Logs the name. The README asks for it." in output
    assert "- Vague worry (src/auth.sh:12)" in output
    assert project.git("ls-files", "audit").split() == ["audit/design/src/auth.md", "audit/report.md"]
    assert project.read("audit/design/src/auth.md").startswith(
        "### Logs the name\n\n**Line:** `9`\n\n**Reason:** The"
    )
    assert project.git("log", "-1", "--format=%s") == "fix: audit src"

    # The squash moved the line in the commit that added its exception.
    assert "New exceptions" not in flow.run("audit")
    assert flow.steps.endswith("fix audit audit")


def test_an_exception_follows_its_line_and_lapses_with_it(flow):
    project = flow.project
    project.commit({"audit/risks/src/auth.md": exception("Kept", 5) + exception("Gone", 8)})
    project.commit({"src/auth.sh": "a\nb\n" + SOURCE.replace("line 8", "other")})
    project.write({"audit/misreads/src/db.md": exception("Uncommitted", 3)})
    old_place, lapsed, other_file = at(5, "New fault"), at(10, "Gone"), at(7, "Kept", "src/db.sh")
    flow.replies(audit=[found(at(7, "Reworded"), old_place, lapsed, other_file, at(3, "Any", "./src/db.sh"))])
    flow.run("audit", "--stop-after", "audit")
    report = read_report(project.ralph("show", "report.md"))
    assert report == [Finding(**finding) for finding in (old_place, lapsed, other_file)]
    flow.run("audit", "--step", "fix", "--stop-after", "fix")
    assert flow.steps == "audit fix fix"


@pytest.mark.parametrize(
    ("old", "new", "line", "code", "expected"),
    [
        ("abc", "xabc", 2, "", 3),
        ("abc", "axc", 2, "", None),
        ("abcd", "bcda", 1, "", 4),
        ("abab", "ab", 9, "", None),
        ("xabc", "yxabc", 2, "b", 4),
        ("abc", "abc", 2, "z", None),
    ],
)
def test_following_a_line(old, new, line, code, expected):
    assert follow(list(old), list(new), line, code) == expected


def test_a_findings_text_cannot_pose_as_another():
    findings = [
        Finding(title="One", severity="HIGH", file="a.py", line=3, detail="x\n\n### Two\n**Line:** `9`")
    ]
    assert read_report(write_report("### Notes", findings)) == findings


def test_a_report_from_elsewhere_is_read_as_markdown():
    sample = "````\n```\n### Not one\n**Line:** `9`\n```\n````"
    report = (
        f"### One ###\n**File:** a.py:3\n---\n{sample}\n\nMinor\n-----\n\n<!--\n### Withdrawn\n-->\n### Two\n"
    )
    assert read_report(report) == [
        Finding(title="One", file="a.py", line=3, detail=f"---\n{sample}"),
        Finding(title="Two"),
    ]


def test_a_fence_left_open_in_one_finding_hides_no_other():
    findings = [Finding(title="One", detail="```\n<!--"), Finding(title="Two", file="a.py")]
    assert read_report(write_report("", findings)) == findings


@pytest.mark.parametrize(("step", "steps"), [("validate", "validate fix audit"), ("fix", "fix audit")])
def test_it_enters_midway_from_a_report(flow, step, steps):
    assert "no findings in audit/report.md" in flow.run("audit", "--step", step, code=2)
    flow.project.write({"audit/report.md": "# Audit\n\n### Leak\n\nAt src/auth.sh:2, it leaks.\n"})
    flow.replies(validate=["CONFIRMED"])
    flow.run("audit", "--step", step)
    assert flow.steps == steps and "Where: src/auth.sh:2" in flow.prompts("fix")[0]
    assert "0 findings" in flow.project.read("audit/report.md")


def test_it_stops_at_the_iteration_limit(flow):
    flow.replies(audit=[found(at(2, "Leak"))] * 3)
    flow.run("audit", "src/auth.sh", "--skip", "validate", "--max-iterations", 4, code=1)
    assert flow.steps == "audit fix audit fix" and "`src/auth.sh`" in flow.prompts("audit")[0]


@pytest.mark.slow
def test_findings_may_name_any_path(flow):
    odd = [
        at(1, f"[{n}] Odd", file)
        for n, file in enumerate(["/etc/passwd", "../up.sh", ".", "src", "src/no.sh", ""])
    ]
    dismissed = [{**finding, "dismissed": "design", "detail": "Meant."} for finding in odd]
    flow.replies(audit=[found(*odd)] * 2, validate=[found(*dismissed)])
    assert "Removed with no exception recorded" in flow.run("audit")
    assert flow.steps == "audit validate audit" and flow.project.git("ls-files", "audit") == "audit/report.md"


def test_a_skip_cannot_make_it_endless(flow):
    assert "nothing would end" in flow.run("audit", "--skip", "audit", code=2)
    flow.replies(audit=[found(at(2, "Leak"))], validate=["CONFIRMED"])
    flow.run("audit", "--skip", "fix")
    assert flow.steps == "audit validate"


def variables(project):
    return prepare(Repo.discover(project.root), StartRequest(workflow="audit")).state.options.variables


def test_the_nearest_prompt_wins_and_stays_text(flow, home):
    assert variables(flow.project)["prompt"] == ""
    (home / ".config/gitralph").mkdir(parents=True)
    (home / ".config/gitralph/audit-prompt.md").write_text("The user's")
    assert variables(flow.project)["prompt"] == "The user's"
    flow.project.write({"audit/prompt.md": "The project's", "flag.md": "Only {{ this }}"})
    assert variables(flow.project)["prompt"] == "The project's"
    flow.run("audit", "--audit-prompt", "flag.md")
    assert "Only {{ this }}" in flow.prompts("audit")[0] and "Security" not in flow.prompts("audit")[0]


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        ("src/a.py lib/b.py", "src"),
        ("shop/a.py tests/test_a.py docs/conf.py setup.py", "shop"),
        ("main.go store/a.go", "."),
        ("api/a.ts web/b.ts", "."),
    ],
)
def test_it_finds_the_source_folder(project, files, folder):
    project.commit(dict.fromkeys(files.split(), "x\n"))
    assert variables(project)["path"] == folder


@pytest.mark.parametrize(
    ("finish", "branch"), [("merge", "main"), pytest.param("keep", "ralph/prd-audit", marks=pytest.mark.slow)]
)
def test_an_audit_can_follow_any_other_workflow(flow, finish, branch):
    flow.project.commit(
        {"PRD.md": "- [ ] Add one\n", ".gitralph/config.toml": "audit_after_complete = true\n"}
    )
    flow.run("start", "--finish", finish)
    assert flow.steps == "implement audit"
    assert {"feature1.sh", "audit"} <= set(flow.project.git("ls-tree", "--name-only", branch).split())


def test_an_audit_follows_a_merge_by_hand(flow):
    project = flow.project
    project.commit({"PRD.md": "- [ ] Add one\n", ".gitralph/config.toml": "audit_after_complete = true\n"})
    project.write({"feature1.sh": "in the way\n"})
    flow.run("start", code=3)
    assert flow.steps == "implement"
    project.write({"feature1.sh": None})
    project.ralph("merge")
    assert flow.steps == "implement audit"
