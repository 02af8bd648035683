"""What a run of `git ralph index` would do and spend. Nothing here moves a ref."""

from dataclasses import dataclass

from gitralph.config import Settings, Values
from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.git.checkout import Checkout
from gitralph.runner.starting.choosing import StartRequest
from gitralph.runner.starting.opening import prepare
from gitralph.session.store import Session
from gitralph.specs.index.scan import FOLDER, Scope, Survey, survey
from gitralph.specs.index.writing import SUMMARY, scope_of, tidied, written_notes
from gitralph.specs.launching import for_documents
from gitralph.workflow.standing import Standing

WORKFLOW = "index"  # also the name of its one step
_BYTES_PER_TOKEN, _TOKENS_PER_NOTE = 4, 300


@dataclass(frozen=True)
class IndexPlan:
    scope: Scope
    found: Survey
    settings: Settings
    changes: bool
    resumes: bool  # an earlier run's session is still open
    is_first: bool

    @property
    def has_work(self) -> bool:
        return self.changes or self.resumes

    def request(self, flags: Values) -> StartRequest:
        return _request(self.scope, flags, WORKFLOW if self.changes else None)

    @property
    def calls(self) -> int:
        return sum(1 for _ in self.found.batches())

    @property
    def input_tokens(self) -> int:
        """The files alone: each engine adds its own prompt, and may read further."""
        return sum(source.file.size for source in self.found.due) // _BYTES_PER_TOKEN

    @property
    def output_tokens(self) -> int:
        return len(self.found.due) * _TOKENS_PER_NOTE

    @property
    def cost_usd(self) -> float | None:
        settings = self.settings
        own = settings.steps.get(WORKFLOW, settings)
        names = (own.model, settings.model, own.engine, settings.engine)
        price = next((settings.prices[name] for name in names if name and name in settings.prices), None)
        return price.of(input=self.input_tokens, output=self.output_tokens) if price else None


def _request(scope: Scope, flags: Values, first: str | None = None) -> StartRequest:
    variables = {"scope": scope.model_dump_json()}
    return StartRequest(workflow=WORKFLOW, flags=for_documents(flags), first=first, variables=variables)


def make(repo: Repo, scope: Scope, flags: Values) -> IndexPlan:
    opening = prepare(repo, _request(scope, flags))
    start = opening.state.start
    fresh: set[str] = set()
    if not start:
        raise RalphError("The index describes committed code, and there is no commit yet.", "Commit first.")
    if any(path.startswith(f"{FOLDER}/") for path in Checkout(repo.root).edits()):
        hint = "Commit or drop them, so that no note is paid for twice."
        raise RalphError(f"{FOLDER} has uncommitted changes.", hint)
    tree = repo.objects.tree_of(start)
    if not opening.is_new:
        standing = Standing(Session(opening.address))
        tree, fresh = standing.tree, written_notes(standing)
        scope = scope.model_copy(update={"resources": [*scope_of(standing).resources, *scope.resources]})
    found = survey(repo, tree, start, scope, fresh)
    return IndexPlan(
        scope,
        found,
        opening.settings,
        changes=bool(found.due) or tidied(repo, tree, found, scope) != tree,
        resumes=not opening.is_new,
        is_first=not repo.objects.entry(tree, SUMMARY),
    )
