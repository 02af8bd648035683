import pytest


def test_config_sets_gets_and_keeps_comments(project):
    project.write({".gitralph/config.toml": "# Ours.\njobs = 2  # two cores\n"})
    project.ralph("config", "jobs", 4)
    project.ralph("config", "set", "test_cmd", "true")
    project.ralph("config", "steps.review.model", "opus")
    project.ralph("config", "--user", "timeout", "45m")
    assert project.read(".gitralph/config.toml").startswith(
        '# Ours.\njobs = 4  # two cores\ntest_cmd = "true"\n'
    )
    assert project.ralph("config", "get", "steps.review.model") == "opus\n"
    assert project.json("config")["timeout"] == 2700
    project.ralph("config", "--unset", "jobs")
    assert project.ralph("config", "jobs") == "1\n"


@pytest.mark.parametrize(
    ("key", "value", "says"), [("jobz", 2, "Did you mean `jobs`"), ("timeout", "soon", "`timeout`")]
)
def test_a_bad_setting_names_the_file_and_key_and_is_not_written(project, key, value, says):
    output = project.ralph("config", key, value, code=2)
    assert says in output and "config.toml" in output
    assert not (project.root / ".gitralph").exists()


def test_flags_beat_files_and_only_a_changed_setting_replaces_a_pinned_one(app, agent, home):
    app.write({str(home / ".config/gitralph/config.toml"): "max_attempts = 9\npause = 0.01\n"})
    app.write({".gitralph/config.toml": "\ufeffmax_attempts = 5\r\nmax_iterations = 7\r\n"})
    assert "1 iteration, 5 attempts" in app.ralph("start", *agent.flags, "--max-iterations", 1, code=1)
    assert "1 iteration, 5 attempts" in app.ralph("start", "--dry-run")
    app.write({".gitralph/config.toml": "max_iterations = 8\n"})
    assert "8 iterations, 9 attempts" in app.ralph("start", "--dry-run")


def test_config_takes_values_as_people_type_them(project):
    program = project.root / "my agent"
    project.write(
        {".gitralph/config.toml": 'engines = { claude = { path = "/x" } }\n', program.name: "#!/bin/sh\n"}
    )
    project.ralph("config", "engines.codex.path", "/y")
    project.ralph("config", "sandbox_writable", "~/a")
    project.ralph("config", "agent_cmd", f'"{program}"')
    project.ralph("config", "test_cmd", '"make check"')
    settings = project.json("config")
    assert [engine["path"] for engine in settings["engines"].values()] == ["/x", "/y"]
    assert settings["sandbox_writable"] == ["~/a"]
    assert (settings["agent_cmd"], settings["test_cmd"]) == (f'"{program}"', "make check")
