"""One agent turn: from a briefing to files and a result. Runs in a worker."""

import re
from functools import partial
from pathlib import Path

from gitralph import engines
from gitralph.errors import ExitCode
from gitralph.files import replace_file, write_file
from gitralph.gates import Site
from gitralph.git.workspace import Unstorable, Workspace
from gitralph.process import Secrets
from gitralph.resources import IO_FOLDER
from gitralph.runner import spending, steps
from gitralph.runner.context import Context
from gitralph.runner.endings import GO_ON
from gitralph.runner.events import Activity, Ending, Notice, Spent, Waiting
from gitralph.runner.job import Job, Outcome
from gitralph.runner.pool import claim_file
from gitralph.runner.result import Malformed, read_result
from gitralph.session.records import Record, Spend
from gitralph.text import at_most, one_line, printable, tail
from gitralph.workflow.briefing import RESULT_FILE, Briefing

_MARKER = re.compile(rb"^(<{7}|>{7}) [0-9a-f]{40}", re.MULTILINE)
_SCAN_LIMIT = 20_000_000


def take_turn(context: Context, job: Job, workspace: Workspace) -> Outcome:
    """An outcome that is `passed` here has yet to be checked."""
    record = job.record
    site = context.checker.enter(workspace, job.seed, job.start)
    if not job.throwaway:
        claim_file(workspace.path).write_text(str(record.number))
    if job.supplied is None:
        turn = ask_agent(context, record, job.briefing, workspace.path, site, job.budget)
    else:
        _put(workspace.path, {job.briefing.outputs[0].path: job.supplied})
        turn, record.notices = engines.Turn("finished"), ["Supplied with --use."]
    try:
        tree, leaked = capture(context.secrets, workspace, job.start_tree)
    except Unstorable as error:
        return Outcome(record, job.seed).refuse(f"{error}, so git cannot store your change.")
    if ignored := workspace.left_out:
        record.notices.append(f"Left out, as git ignores them: {', '.join(at_most(5, ignored))}")
    if untracked := workspace.let_go:
        record.untracked = untracked
        record.notices.append(f"No longer tracked: {', '.join(at_most(5, untracked))}")
    outcome = Outcome(record, steps.permitted(context, job, tree))
    if context.settings.max_cost and turn.output_tokens and turn.cost_usd is None:
        problem = f"{record.engine} reports no cost, so --max-cost cannot be kept."
        outcome.halts = Ending(
            ExitCode.CANNOT_RUN, problem, ["Give its price under [prices] in the settings."]
        )
    if ended_early(outcome, turn):
        return outcome
    try:
        result = read_result(workspace.path, context.secrets)
        # A built-in engine's last message is prose; a command's is whatever it printed.
        record.summary = result.summary or (
            "" if context.settings.agent_cmd else printable(tail(turn.text, 1000))
        )
        record.reason, record.learnings = result.reason, result.learnings
        if leaked:
            raise Malformed(
                f"Your change held a secret from the environment ({leaked}), now blanked out. Read it at run time."
            )
        if result.status == "done" and (path := workspace.submodules.edited()):
            raise Malformed(f"You edited {path}, in a submodule. That cannot be committed; do without it.")
        if result.status != "done":
            record.result = result.status if job.task else "blocked"
            if record.result == "blocked":
                record.question = result.question or result.reason or record.summary
            return outcome
        if job.seed != job.start_tree:
            _require_resolved(context, job.start_tree, outcome.tree)
        if not job.task:
            steps.collect(context, job, workspace.path, result, outcome)
    except Malformed as fault:
        outcome.refuse(str(fault))
    return outcome


def ask_agent(
    context: Context, record: Record, briefing: Briefing, folder: Path, site: Site, budget: float | None
) -> engines.Turn:
    """Run one fresh agent process, and add what it spent to the record."""
    step, task = briefing.step, briefing.task
    (folder / IO_FOLDER).mkdir(exist_ok=True)
    for output in briefing.outputs:
        (folder / output.path).parent.mkdir(parents=True, exist_ok=True)
    _put(folder, briefing.files)
    contract = {
        "RALPH_SESSION": context.address.name,
        "RALPH_STEP": step.name,
        "RALPH_ITERATION": str(record.number),
        "RALPH_ATTEMPT": str(record.attempt),
        "RALPH_TASK": task.id if task else "",
        "RALPH_TASK_TITLE": printable(task.title[:4000]) if task else "",
        "RALPH_OUTPUTS": "\n".join(output.path for output in briefing.outputs),
        "RALPH_VERDICTS": ",".join(step.verdicts),
        "RALPH_RESULT": str(folder / RESULT_FILE),
    }
    prompt = briefing.render(context.prompts)
    log = context.address.transcript(record.number)
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a", encoding="utf-8", errors="replace") as file:
        file.write(f"--- prompt for {step.name} ---\n{prompt}--- output ---\n")
    writes_project = step.kind == "tasks" or step.writes or any(step.outputs.values())
    request = engines.Request(
        prompt, folder, {**site.env, **contract}, step.name, step, not writes_project, log, budget
    )
    turn = context.agents.run(request, site.supervision, partial(_relay, context, record))
    record.engine = record.engine or " ".join(filter(None, (turn.engine, turn.model)))
    record.spend += Spend(
        turns=1,
        seconds=turn.seconds,
        input_tokens=turn.input_tokens,
        cached_tokens=turn.cached_tokens,
        output_tokens=turn.output_tokens,
        cost_usd=turn.cost_usd,
    )
    spending.note(context.address, record.number, record.spend)
    record.notices = [*record.notices, *(f"The engine denied: {one_line(text)}" for text in turn.denied[:5])]
    return turn


def _put(folder: Path, files: dict[str, bytes]) -> None:
    for path, data in files.items():
        write_file(folder / path, data)


def ended_early(outcome: Outcome, turn: engines.Turn) -> bool:
    """Say so in the outcome if the turn did not finish. Only a failure or a timeout is an attempt."""
    if turn.outcome == "finished":
        return False
    outcome.refuse(turn.detail, "failed" if turn.outcome in ("failed", "timeout") else "interrupted")
    outcome.over_budget = turn.outcome == "over budget"
    if turn.outcome == "unavailable":
        code = ExitCode.CANNOT_RUN if turn.fatal else ExitCode.WORK_REMAINS
        outcome.halts = Ending(code, turn.detail, [turn.hint], [GO_ON])
    return True


def capture(secrets: Secrets, workspace: Workspace, parent: str) -> tuple[str, str]:
    """Snapshot the files, blanking any secret before git stores it. Returns the tree and what leaked."""
    leaks = []

    def blank(path: str) -> None:
        file = workspace.path / path
        if file.is_symlink() or not file.is_file() or file.stat().st_size > _SCAN_LIMIT:
            return
        if names := secrets.names_in(data := file.read_bytes()):
            known = secrets.names_in(workspace.repo.objects.read(parent, path) or b"")
            if new := set(names) - set(known):
                leaks.append(f"{min(new)} in {path}")
                replace_file(file, secrets.scrub(data))  # it may be read-only, or a hard link

    return workspace.snapshot(blank), ", ".join(leaks[:5])


def _require_resolved(context: Context, parent: str, tree: str) -> None:
    objects = context.repo.objects
    for path, _, new in objects.changes(parent, tree):
        if new and new.is_file and _MARKER.search(objects.blob(new.oid)):
            raise Malformed(f"{path} still holds conflict markers. Resolve them, keeping both sides' work.")


def _relay(context: Context, record: Record, event: engines.AgentEvent) -> None:
    number, redact = record.number, context.secrets.redact
    match event:
        case engines.Text(text):
            context.emit(Activity(number, "text", redact(text)))
        case engines.ToolUse(name, detail):
            context.emit(Activity(number, "tool", redact(f"{name} {detail}")))
        case engines.Cost(usd):
            spending.note(context.address, number, record.spend + Spend(cost_usd=usd))
            context.emit(Spent(number, usd))
        case engines.Waiting(until, why):
            context.held_until = until
            context.emit(Waiting(number, until, redact(why)))
        case engines.Switched(to):
            context.emit(Notice(f"Iteration {number} goes on with {to}."))
