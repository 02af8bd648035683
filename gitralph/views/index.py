"""What `git ralph index` is about to spend."""

from collections import Counter

from gitralph.specs.index.plan import IndexPlan
from gitralph.text import at_most, count, dollars

_FILES_SHOWN = 40


def render(plan: IndexPlan, *, dry_run: bool) -> str:
    found, lines = plan.found, []
    if found.due:
        kinds = ", ".join(f"{kind} {n}" for kind, n in Counter(source.type for source in found.due).items())
        cost = "" if plan.cost_usd is None else f", {dollars(plan.cost_usd)}"
        lines += [
            f"To describe: {count(len(found.due), 'file')} ({kinds})",
            f"To spend:    {count(plan.calls, 'agent call')}; roughly {plan.input_tokens:,} tokens of source "
            f"and {plan.output_tokens:,} of notes{cost}",
        ]
    else:
        idle = "The index is up to date." if found.current else "There is nothing to index."
        lines.append("No agent call is needed." if plan.has_work else idle)
    lines.append(
        f"For free:    {found.current} unchanged, {len(found.reused)} reused, {len(found.dropped)} dropped"
    )
    if found.untyped:
        lines.append(f"Left out:    {count(found.untyped, 'source file')} of no usual type; see --type other")
    if dry_run:
        files = [f"  {source.type:<11}  {source.file.path}" for source in found.due]
        lines += at_most(_FILES_SHOWN, files, "  … and {} more")
        lines.append("Dry run: nothing was made, and no agent was called.")
    return "\n".join(lines)


def as_json(plan: IndexPlan) -> dict[str, object]:
    found = plan.found
    return {
        "files": [{"path": source.file.path, "type": source.type} for source in found.due],
        "calls": plan.calls,
        "input_tokens": plan.input_tokens,
        "output_tokens": plan.output_tokens,
        "cost_usd": plan.cost_usd,
        "unchanged": found.current,
        "reused": len(found.reused),
        "dropped": len(found.dropped),
        "up_to_date": not plan.has_work,
    }
