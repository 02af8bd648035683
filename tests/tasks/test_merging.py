import random

import pytest

from gitralph.errors import RalphError
from gitralph.tasks import append, merge, read, tick
from tests.tasks.samples import done, every_dialect, sample, summaries


def as_list(short):
    """`a *b` is an open task a and a ticked task b."""
    rows = (f"- [{' x'[word[0] == '*']}] {word.lstrip('*').replace('_', ' ')}\n" for word in short.split())
    return ("# Plan\n\n" + "".join(rows)).encode()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a", "a b", "a c", "a b c"),
        ("a", "*a b", "a b", "*a b"),
        ("a b", "*a b", "a new b", "*a new b"),
        ("a b", "*a b", "a c", "*a c"),
        ("a b", "c b", "a d", "c d"),
        ("Add_x b", "*Add_x b", "Add_x_with_care b", "*Add_x_with_care b"),
        ("Add_x", "*Add_x", "Add_y", "Add_y"),
        ("Add_x", "Add_x_to_y", "Add_x_to_z", "Add_x_to_y Add_x_to_z"),
        ("Add_x b", "b", "Add_x_to_z b", "Add_x_to_z b"),
        ("*a b", "*a *b", "a b", "a *b"),
        ("a b c", "*a b c d", "c a b", "c *a b d"),
        ("", "a", "b", "a b"),
    ],
)
def test_both_sides_changes_are_kept(base, ours, theirs, merged):
    assert merge(as_list(base), as_list(ours), as_list(theirs), "PRD.md") == as_list(merged)


@every_dialect
def test_both_append_while_one_ticks_and_the_other_rewords(name):
    base = sample(name)
    ours = append(read(tick(base, set(base.by_id)), name), "Ours", "Same body")
    first = base.tasks[0].summary
    theirs = append(base, "Theirs", "Same body").replace(first.encode(), f"{first} with care".encode())
    merged = read(merge(base.data, ours, theirs, name), name)
    assert merged.tasks[0].summary == f"{first} with care"
    assert len(done(merged)) == len(base.tasks)
    added = [(task.summary, "Same body" in task.body) for task in merged.tasks if not task.done]
    assert added == [("Ours", True), ("Theirs", True)]


@every_dialect
def test_both_wordings_are_kept(name):
    base = sample(name)
    first = base.tasks[0].summary
    ours, theirs = (
        base.data.replace(first.encode(), f"{first} for {who}".encode()) for who in ("us", "them")
    )
    merged = read(merge(base.data, ours, theirs, name), name)
    assert summaries(merged) == [f"{first} for us", f"{first} for them", *summaries(base)[1:]]


def test_new_line_ends_are_not_an_edit_of_every_task():
    theirs = b"\xef\xbb\xbf" + as_list("a b").replace(b"\n", b"\r\n")
    assert merge(as_list("a"), as_list("*a"), theirs, "PRD.md") == theirs.replace(b"[ ] a", b"[x] a")


@pytest.mark.parametrize("seed", range(25))
def test_random_edits_lose_and_repeat_nothing(seed):
    chance = random.Random(seed)
    base = [f"b{n}" for n in range(6)]
    sides = [chance.sample(base, 5) + [f"{side}{n}" for n in range(2)] for side in "ot"]
    ticked = [set(chance.sample(side, 2)) for side in sides]
    files = [
        " ".join("*" * (word in ticks) + word for word in side)
        for side, ticks in zip(sides, ticked, strict=True)
    ]
    merged = read(merge(as_list(" ".join(base)), *map(as_list, files), "PRD.md"), "PRD.md")
    ours, theirs = map(set, sides)
    kept = (ours & theirs) | ((ours | theirs) - set(base))
    assert sorted(summaries(merged)) == sorted(kept)
    assert {task.summary for task in merged.tasks if task.done} == (ticked[0] | ticked[1]) & kept


def test_a_merge_that_would_not_read_is_refused():
    base = sample("prd.json").data
    with pytest.raises(RalphError, match="can't be merged"):
        merge(base, base.replace(b"Caf", b"Bar"), base.replace(b"Caf", b"Pub"), "prd.json")
    base = as_list("T1_a T2_b")
    with pytest.raises(RalphError, match="depends on `T1`"):
        merge(base, as_list("T2_b"), as_list("T1_a T2_b T3_c_(depends_on_T1)"), "PRD.md")


@every_dialect
def test_an_id_that_both_sides_gave_out_stays_with_theirs(name):
    base = sample(name)
    theirs = read(append(base, "Theirs"), name)
    merged = read(merge(base.data, append(base, "Ours"), theirs.data, name), name)
    own_ids = {draft.summary: draft.own_id for draft in merged.document.drafts}
    assert own_ids["Theirs"] == next(d.own_id for d in theirs.document.drafts if d.summary == "Theirs")
    assert own_ids["Theirs"] is None or own_ids["Ours"] not in (None, own_ids["Theirs"])
