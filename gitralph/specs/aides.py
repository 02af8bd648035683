"""The built-in code that a workflow's step can name with `aide`."""

from gitralph.errors import RalphError
from gitralph.git.workspace import Workspace
from gitralph.runner.context import Aide, Context
from gitralph.runner.job import Job, Labour, Outcome
from gitralph.specs.epic import reading as epic_file
from gitralph.specs.index.writing import Indexer
from gitralph.specs.prototype import making as prototypes
from gitralph.specs.prototype.waiting import STEP as PROTOTYPE
from gitralph.text import count
from gitralph.workflow.standing import Standing


def for_one_run() -> dict[str, Aide]:
    return {"epic": _check_epic, "index": Indexer(), PROTOTYPE: prototypes.in_workflow}


def _check_epic(context: Context, standing: Standing, job: Job, turn: Labour) -> Labour:
    """An epic that cannot be read, or has a cycle, fails the attempt."""
    briefing, output = job.briefing, job.briefing.outputs[0]
    as_it_is = briefing.step.approve and not (briefing.messages or briefing.feedback)
    ready = as_it_is and job.supplied is None and standing.repo.objects.read(job.start_tree, output.path)

    def labour(workspace: Workspace) -> Outcome:
        outcome = Outcome(job.record, job.start_tree) if ready else turn(workspace)
        if not outcome.record.accepted:
            return outcome
        try:
            specs = epic_file.read(
                context.repo.objects.read(outcome.tree, output.path) or b"", output.path
            ).specs
        except RalphError as error:
            return outcome.refuse(f"{error.message} {error.hint}")
        outcome.record.title = f"an epic of {count(len(specs), 'spec')}"
        outcome.record.notices += [
            f"{spec.name}, after {', '.join(spec.needs)}" if spec.needs else spec.name for spec in specs
        ]
        return outcome

    return labour
