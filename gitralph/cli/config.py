import click

from gitralph.cli.shared import examples, json_option, print_json, project
from gitralph.errors import RalphError
from gitralph.text import printable


@click.command(
    epilog=examples(
        "config                          show every setting",
        'config test_cmd "make check"',
        "config --user engine codex",
        "config steps.review.model opus",
        "config --unset jobs",
    ),
    context_settings={"ignore_unknown_options": True},
)
@click.argument("words", nargs=-1, metavar="[KEY [VALUE]]")
@click.option("--user", is_flag=True, help="Change your own file, not the project's.")
@click.option("--unset", is_flag=True, help="Remove the key.")
@json_option
def command(words: tuple[str, ...], user: bool, unset: bool, as_json: bool) -> None:
    """Show or change settings. Comments in the file are kept.

    Flags win over .gitralph/config.toml, and that over your own gitralph/config.toml. As with
    `git config`, you may put get, set, unset or list first.
    """
    import json
    from pathlib import Path

    from gitralph import config
    from gitralph.git import toplevel

    verb = words[0] if words[:1] in (("get",), ("set",), ("unset",), ("list",)) else ""
    words, unset = words[bool(verb) :], unset or verb == "unset"
    allowed = (1,) if unset else {"get": (1,), "set": (2,), "list": (0,)}.get(verb, (0, 1, 2))
    if len(words) not in allowed:
        raise click.UsageError(
            "Give a KEY to show it, or a KEY and one VALUE to set it; quote a value with spaces."
        )
    if unset or len(words) == 2:
        file = config.user_file() if user else config.project_file(project().root)
        config.set_value(file, words[0], None if unset else words[1])
        return click.echo(f"{'Removed' if unset else 'Set'} {words[0]} in {file}.")
    root = project().root if not user and toplevel(Path.cwd()) else None
    value = config.load(root).model_dump()
    for part in words[0].split(".") if words else ():
        if not isinstance(value, dict) or part not in value:
            raise RalphError(f"There is no setting `{words[0]}`.", "`git ralph config` lists them.")
        value = value[part]
    if as_json:
        return print_json(value)
    if words:
        return click.echo(
            printable(value if isinstance(value, str) else "" if value is None else json.dumps(value))
        )
    return click.echo(
        "\n".join(f"{key} = {'(not set)' if own is None else json.dumps(own)}" for key, own in value.items())
    )
