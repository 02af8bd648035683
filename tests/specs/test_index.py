import pytest

from gitralph.specs.index.scan import Scope, type_of
from tests.support import wait_until

INDEX = "specs/.index"
SOURCES = {
    "src/controllers/user.py": "user\n",
    "src/services/mail.py": "mail\n",
    "src/models/order.py": "order\n",
    "src/main.py": "main\n",
    "tests/services/test_mail.py": "test\n",
}


@pytest.fixture
def index(project, writer):
    project.commit(SOURCES)
    return lambda *options, code=0: project.ralph(
        "index", "--agent-cmd", writer.agent.command, *options, code=code
    )


def notes(project):
    return [path.removeprefix(f"{INDEX}/") for path in project.git("ls-files", f"{INDEX}/*/*").splitlines()]


def due(project, *options):
    return [file["path"] for file in project.json("index", "--dry-run", *options)["files"]]


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("app/controllers/users.rb", "controllers"),
        ("src/api/UserService.java", "services"),
        ("src/user.model.ts", "models"),
        ("shop/models.py", "models"),
        ("services/billing/utils/dates.go", "helpers"),
        ("db/migrate/001_add_user_model.sql", "migrations"),
        ("src/main.py", "other"),
        ("src/services/mail.test.ts", None),
        ("node_modules/a/lib/b.js", None),
        ("models/README.md", None),
        ("models/a\nblob: b.py", None),
    ],
)
def test_types(path, kind):
    assert type_of(path) == kind


def test_scope():
    scope = Scope(paths=["src"], exclude=["old/", "*.gen.ts"])
    paths = ["src/a.ts", "src/older/a.ts", "src2/a.ts", "src/old/a.ts", "src/x/a.gen.ts"]
    assert list(filter(scope.covers, paths)) == paths[:2]


def test_only_new_content_costs_a_call(project, writer, index):
    assert "3 files" in (plan := index("--dry-run")) and "1 agent call" in plan
    assert (writer.steps(), project.git("for-each-ref", "refs/ralph")) == ([], "")

    index("--url", "https://example.com/api the API")
    assert notes(project) == [f"{path.split('/')[1]}/{path}.md" for path in sorted(list(SOURCES)[:3])]
    assert project.git("rev-parse", "HEAD:src/models/order.py") in project.read(
        f"{INDEX}/models/src/models/order.py.md"
    )
    assert "Words of index" in project.ralph("show", "models/src/models/order.py.md@1")
    assert "up to date" in index()

    project.commit(
        {"src/services/mail.py": None, "src/models/order.py": None, "src/models/sale.py": "order\n"}
    )
    index("--mcp", "linear")
    assert notes(project) == ["controllers/src/controllers/user.py.md", "models/src/models/sale.py.md"]
    summary = project.read(f"{INDEX}/index.md")
    assert "mail.py" not in summary and "sale.py.md): Words of index" in summary
    assert summary.endswith("- URL: https://example.com/api the API\n- MCP server: linear\n")
    assert (writer.steps(), project.git("status", "--porcelain")) == (["index"], "")

    project.commit({"src/controllers/user.py": "changed\n"})
    assert due(project) == ["src/controllers/user.py"]
    assert due(project, "--force", "--type", "model,other") == ["src/main.py", "src/models/sale.py"]


@pytest.mark.slow
def test_narrowing(project, index):
    assert due(project, "--exclude", "services", "--path", "src") == [
        "src/controllers/user.py",
        "src/models/order.py",
    ]
    index("--path", "src/models")
    project.commit({"src/helpers/new.py": "new\n"})
    assert due(project, "--changed") == ["src/helpers/new.py"]
    assert len(due(project)) == 3
    assert "not in this checkout" in index("--path", "..", code=2)
    assert "not one of" in index("--type", "views", code=2)
    project.write({f"{INDEX}/index.md": "mine"})
    assert "uncommitted changes" in index(code=2)


@pytest.mark.slow
def test_batches_survive_a_failure_and_a_kill(project, writer, index):
    project.commit({f"lib/{number}.py": f"{number}\n" for number in range(45)})
    writer.does(index="case $RALPH_ITERATION in 2) ;; 4) hold last;; *) usual;; esac")
    run = project.spawn("index", "--force", "--agent-cmd", writer.agent.command)
    wait_until(lambda: writer.agent.is_at("last"))
    run.kill()
    run.communicate()
    assert not (project.root / "specs").exists()
    assert "8 files" in index("--force")
    assert (len(notes(project)), len(writer.steps())) == (48, 5)


@pytest.mark.slow
def test_at_a_terminal_it_asks_first(project, writer, index, dialogue):
    command = ("index", "--agent-cmd", writer.agent.command)
    run = dialogue(project, *command)
    run.answer("Go ahead?", "n")
    run.ends()
    assert writer.steps() == []
    run = dialogue(project, *command)
    for prompt, reply in (("Go ahead?", ""), ("URL", ""), ("MCP", ""), ("Skill", "pdf"), ("Skill", "")):
        run.answer(prompt, reply)
    run.ends()
    assert "- Skill: pdf" in project.read(f"{INDEX}/resources.md")


@pytest.mark.slow
def test_research_is_pointed_at_it_and_the_current_session_stays(code, writer, index):
    index()
    writer.start(code, "--skip", "interview", code=3)
    assert f"{INDEX}/index.md" in writer.prompt("research")
    index("--force")
    assert code.json("status")["name"] == "login"


@pytest.mark.slow
def test_a_kept_session_takes_further_work(project, writer, index):
    index("--path", "src/models", "--finish", "keep")
    index("--finish", "merge")
    assert (len(notes(project)), len(writer.steps())) == (3, 2)
