import os
import socket
import sys
from dataclasses import replace

import pytest


def put(path, content="secret"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    path.chmod(0o755)
    return path


def test_only_the_workspace_and_the_temp_folder_are_writable(sh, sandbox, home, tmp_path):
    checkout = put(tmp_path / "checkout/file", "mine").parent
    sandbox = replace(sandbox, readable=(checkout,))
    assert sh(f'touch a {tmp_path}/b && rm "$(mktemp)" "$(mktemp /tmp/t.XXXXXX)"', sandbox=sandbox).ok
    assert sh(f"cat {checkout}/file", sandbox=sandbox).tail == "mine"
    for folder in (checkout, home, sys.prefix, "/var/tmp"):
        assert not sh(f"test -w {folder}", sandbox=sandbox).ok, folder


def test_a_workspace_inside_a_read_only_folder_and_the_reverse(sh, sandbox, workspace, home):
    inner = put(workspace / "kept/file").parent
    (home / "extra").mkdir()
    sandbox = replace(sandbox, readable=(workspace.parent, inner)).allowing(home / "extra", home / "missing")
    assert sh("touch a ~/extra/b && ! touch kept/c && ! touch ../d", sandbox=sandbox).ok


def test_scripts_in_the_temp_folder_run_but_those_on_path_cannot_change(sh, sandbox, tmp_path, monkeypatch):
    tool = put(tmp_path / "bin/tool", "#!/bin/sh\necho ran")
    monkeypatch.setenv("PATH", f"{tool.parent}{os.pathsep}{os.environ['PATH']}")
    assert sh(f"tool && ! test -w {tool}", sandbox=sandbox).ok


def test_package_caches_are_writable_but_not_their_neighbours(sh, sandbox, home, tmp_path, monkeypatch):
    put(tmp_path / "bin/cargo")
    for name in (".cache/pip/x", ".cache/shell/x", ".cargo/bin/x"):
        put(home / name)
    monkeypatch.delenv("PIP_CACHE_DIR", raising=False)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert sh("touch ~/.cache/pip/a ~/.cargo/registry/a", sandbox=sandbox).ok
    assert sh("! touch ~/.cache/shell/a && ! touch ~/.cargo/bin/a", sandbox=sandbox).ok


@pytest.mark.parametrize(
    "name",
    [".ssh/id_rsa", ".aws/credentials", ".config/gh/hosts.yml", ".git-credentials", ".docker/config.json"],
)
def test_credential_files_are_hidden(sh, sandbox, home, name):
    file = put(home / name)
    assert "secret" not in sh(f"cat {file}; echo x > {file}", sandbox=sandbox).tail
    assert file.read_text() == "secret"


def test_credential_variables_and_the_ssh_agent_are_hidden(sh, sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as agent:
        agent.bind("agent")
    values = {
        "SSH_AUTH_SOCK": tmp_path / "agent",
        "GH_TOKEN": 1,
        "AWS_SECRET_ACCESS_KEY": 1,
        "OPENAI_API_KEY": 1,
    }
    for name, value in values.items():
        monkeypatch.setenv(name, str(value))
    done = sh(f"env; ! test -S {tmp_path}/agent", sandbox=sandbox)
    assert done.ok and [name for name in values if name in done.tail] == ["OPENAI_API_KEY"]


def test_a_login_or_a_writable_path_uncovers_its_credentials(sh, sandbox, home, monkeypatch):
    put(home / ".aws/credentials")
    monkeypatch.setenv("AWS_PROFILE", "-work")
    for opened in (replace(sandbox, logins=("aws",)), sandbox.allowing(home / ".aws")):
        assert sh('cat ~/.aws/credentials; echo "$AWS_PROFILE"', sandbox=opened).tail == "secret-work\n"


def test_loopback_is_reachable_but_other_processes_are_not_visible(sh, sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        assert sh(f'{sys.executable} -Sc "{connect}" && ! test -e /proc/{os.getpid()}', sandbox=sandbox).ok


def test_not_even_root_keeps_the_right_to_mount(sh, sandbox):
    sys_admin = 1 << 21
    assert not int(sh("grep CapEff /proc/self/status", sandbox=sandbox).tail.split()[1], 16) & sys_admin
