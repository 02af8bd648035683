import click

from gitralph.cli.shared import examples, json_option, name_option, print_json, standing_of
from gitralph.views.style import page


@click.command(epilog=examples("log", "log --all --json"))
@click.option("--all", "everything", is_flag=True, help="Also those that were reverted.")
@name_option
@json_option
def command(everything: bool, name: str | None, as_json: bool) -> None:
    """List the iterations that count, oldest first."""
    from gitralph.views import iterations

    standing = standing_of(name)
    live = {record.number for record in standing.history.live}
    records = standing.session.records() if everything else standing.history.live
    if as_json:
        return print_json([iterations.as_json(standing, record, record.number in live) for record in records])
    lines = [iterations.line(standing, record, record.number in live) for record in records]
    if hidden := len(standing.session.records()) - len(records):
        lines.append(f"{hidden} more, not on the branch: --all shows them.")
    return page("\n".join(lines) or "No iteration yet.")
