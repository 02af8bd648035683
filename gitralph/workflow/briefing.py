"""All that one turn is told. Every part is bounded, so a prompt does not grow with the session."""

from dataclasses import dataclass, field, fields, replace
from itertools import islice, takewhile
from typing import Any

from gitralph.config import Settings
from gitralph.gates import describe_owed
from gitralph.resources import IO_FOLDER
from gitralph.session.records import Finding, Record, State
from gitralph.tasks import Task
from gitralph.text import decoded, head, one_line, tail
from gitralph.workflow import artifacts
from gitralph.workflow.definition import REFEREE, REPAIR, Exceptions, Route, Step, Workflow, inside
from gitralph.workflow.findings import read_report
from gitralph.workflow.progress import subject_of
from gitralph.workflow.sifting import report_of
from gitralph.workflow.standing import Standing, template_values
from gitralph.workflow.templates import Prompts, fill
from gitralph.workflow.tracing import untraced

RESULT_FILE = f"{IO_FOLDER}/result.json"
REPAIR_STEP = Step(name=REPAIR, kind="tasks", prompt="task")
REPAIR_TASK = Task(
    id=REPAIR,
    title="Make the final checks pass",
    summary="make the final checks pass",
    line=0,
    body="Every task is done, but the checks fail in a fresh checkout of the result. Fix the cause. Files that\n"
    "git ignores, and anything installed by hand, do not reach that checkout.",
)
REFEREE_STEP = Step(
    name=REFEREE,
    kind="decide",
    verdicts={
        "ACCEPT": Route(means="the change does what the task asks, and the reason holds"),
        "REJECT": Route(means="it does not, or a test could have shown it; say what is missing in `summary`"),
    },
)
_INPUT_LIMIT = 12_000
_NEIGHBOURS = 5


@dataclass(frozen=True)
class Document:
    name: str
    path: str  # where the agent finds it, or writes it
    text: str = ""


@dataclass(frozen=True)
class Outline:
    """The task list around the task in hand."""

    path: str | None
    preamble: str
    done: int
    total: int
    recent: list[str]
    upcoming: list[str]


@dataclass(frozen=True)
class Briefing:
    step: Step
    values: dict[str, Any]  # name, goal, vars and the like
    base: str  # the commit that the session started from
    task: Task | None = None
    plan: Outline | None = None
    attempt: int = 1
    inputs: list[Document] = field(default_factory=list)
    outputs: list[Document] = field(default_factory=list)
    gates: list[str] = field(default_factory=list)
    tested: bool = True
    owed: list[str] = field(default_factory=list)
    learnings: list[str] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    question: str = ""  # what an earlier turn asked
    findings: list[Finding] = field(default_factory=list)  # what the turn before this one found
    previous: str = ""  # and its summary
    untraced: list[str] = field(default_factory=list)  # requirements that no task names
    exceptions: Exceptions | None = None
    feedback: str = ""
    resumed: bool = False  # the files hold an earlier attempt's work
    conflicts: list[str] = field(default_factory=list)
    diff: str = ""  # for the referee, with the agent's reason
    reason: str = ""
    voices: bool = False
    files: dict[str, bytes] = field(default_factory=dict)  # to put in the IO folder
    heard: int = 0

    def render(self, prompts: Prompts, *, check: bool = False) -> str:
        own = {
            f.name: getattr(self, f.name) for f in fields(self) if f.name not in ("values", "files", "heard")
        }
        values = {**self.values, **own, "result": RESULT_FILE}
        instructions = prompts.render(self.step.prompt_name, values, check=check)
        return prompts.render("frame", {**values, "instructions": instructions}, check=check) + "\n"


def brief(standing: Standing, step: Step, task: Task | None = None) -> Briefing:
    state, progress = standing.session.state, standing.progress
    subject = subject_of(step.name, task.id if task else None)
    setback = progress.last_setback(subject)
    told = next((record for record in reversed(progress.setbacks.get(subject, ())) if record.feedback), None)
    live = [record for record in standing.history.live if not record.interim]
    before = next((record for record in reversed(live) if record.result == "passed"), None)
    before = None if task or (before and before.task) else before  # a task's word on itself is no evidence
    found = read_report(report_of(standing, step)) if step.narrows else (before and before.findings) or []
    messages = [m.text for m in state.messages if m.number > progress.heard or m.task == subject]
    since = takewhile(lambda record: record.result != "passed", reversed(live))
    messages += [record.feedback for record in since if record.result == "returned"][::-1]
    inputs, outputs, files = _documents(standing, step)
    return Briefing(
        step=step,
        values=standing.template_values(),
        base=state.start if task else standing.fork_point(standing.session.base_tip()),
        task=replace(task, body=head(task.body, _INPUT_LIMIT)) if task else None,
        plan=_outline(standing, task),
        attempt=progress.attempts(subject) + 1,
        inputs=inputs,
        outputs=outputs,
        gates=[gate.command for gate in state.gates if gate.kind in ("test", "check")],
        tested=not standing.settings.no_tests,
        owed=[describe_owed(entry) for entry in progress.owed[:30]],
        learnings=state.learnings,
        messages=[head(text, 4000) for text in messages[-10:]],
        question=setback.question if setback else "",
        findings=found[:50],
        untraced=untraced(standing, step),
        exceptions=standing.workflow.exceptions,
        previous=before.summary if before else "",
        feedback=_feedback(step, told) if told else "",
        voices=standing.settings.voices,
        files=files,
        heard=state.messages[-1].number if state.messages else 0,
    )


def _feedback(step: Step, attempt: Record) -> str:
    discarded = step.kind == "refine" and attempt.title
    lead = f"This fix was refused and discarded, so the fault is still there: {attempt.title}\n\n"
    return (lead if discarded else "") + tail(attempt.feedback, 6000)


def _documents(standing: Standing, step: Step) -> tuple[list[Document], list[Document], dict[str, bytes]]:
    inputs, outputs, files = [], [], {}
    earlier = step.outputs if step.kind == "write" else {}  # a step that runs again revises its own work
    for name in dict.fromkeys([*step.inputs, *earlier]):
        if (data := _current(standing, name)) is not None:
            path = artifacts.location(standing, name)
            if not path:
                files[path := f"{IO_FOLDER}/inputs/{name}"] = data
            inputs.append(Document(name, path, head(decoded(data), _INPUT_LIMIT)))
    for name, path in artifacts.outputs(standing, step).items():
        output = Document(name, path or f"{IO_FOLDER}/{name}")
        if step.kind == "refine":
            if not (data := artifacts.read(standing, name)):
                continue  # there is nothing to refine in a document that was never written
            files |= {} if path else {output.path: data}
        outputs.append(output)
    return inputs, outputs, files


def _current(standing: Standing, name: str) -> bytes | None:
    """An artifact; the task list comes with its ticks, so that a planner or a judge sees what is done."""
    if standing.plan and any(step.plan == name for step in standing.workflow.steps):
        return standing.ticked_list()
    return artifacts.read(standing, name)


def _outline(standing: Standing, task: Task | None) -> Outline | None:
    plan, progress = standing.plan, standing.progress
    if plan is None:
        return None
    recent = [record.title for record in islice(reversed(progress.done.values()), _NEIGHBOURS)][::-1]
    upcoming = islice((other.title for other in progress.open if other is not task), _NEIGHBOURS)
    return Outline(
        plan.path,
        plan.tasks.preamble,
        len(progress.ticked),
        progress.total,
        [one_line(title, 120) for title in recent],
        [one_line(title, 120) for title in upcoming],
    )


def rehearse(workflow: Workflow, prompts: Prompts, state: State, settings: Settings) -> None:
    """Render all of a workflow's templates with made-up content, so that a fault shows before any agent runs."""
    values = template_values(workflow, state, settings, [], lambda path: False)
    document = [Document("name", "path", "text")]
    with workflow.blaming("subject"):
        fill(workflow.subject, values, check=True)
    for step in [*workflow.steps, REFEREE_STEP]:
        inline = {f"outputs.{name}": path for name, path in step.outputs.items()}
        inline |= {"when": f"{{{{ {step.when} }}}}"} if step.when else {}
        for key, source in inline.items():
            with workflow.blaming(f"steps.{step.name}.{key}"):
                inside(fill(source, values, check=True))
        works_on_task = step.kind == "tasks" or step is REFEREE_STEP
        sample = Briefing(
            step=step,
            values=values,
            base="base",
            task=Task("1", "title", "title", 1) if works_on_task else None,
            plan=Outline("path", "text", 1, 2, ["title"], ["title"]),
            inputs=document,
            outputs=[Document(name, "path") for name in step.outputs],
            findings=[Finding(title="title")],
            untraced=["name"] if step.trace else [],
            exceptions=workflow.exceptions,
            messages=["text"],
            learnings=["text"],
            feedback="text",
        )
        with workflow.blaming(f"steps.{step.name}.prompt"):
            sample.render(prompts, check=True)
