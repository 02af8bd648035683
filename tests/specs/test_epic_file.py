import pytest

from gitralph.errors import RalphError
from gitralph.specs.epic.reading import read
from tests.specs.scripts import EPIC

SHAPES = {
    "smart ralph": """\
---
epic: "shop"
---
# Epic: shop
## Success Criteria
- Fast
## Specs
### 1. db
**Goal**: Store things
**Acceptance Criteria**:
- It stores
**Dependencies**: none
### 2. web-api
**Goal**: Serve things
**Dependencies**: Spec 1 (the tables)
**Interface Contracts**:
- Consumes: tables
### 3. ui
**Dependencies**: `db`, `web-api`
## Dependency Graph
db -> web-api
""",
    "headings alone": """\
# Shop
## Vision
Sell.
## Spec 1: DB
Store things
## Spec 2: Web API
- Depends on: db.
## Spec 3: UI
Depends on:
- db
- Web API: for the routes
Size: S
- other
""",
    "subheadings": "## Specs\n### db\n### web-api\n#### Dependencies\n- db\n### ui\nRequires: db and web-api\n",
    "list": "# Shop\n\n- db: Store things\n- **web-api** (depends on: db): Serve\n"
    "- [ ] ui - Show, depends on db, web-api\n",
    "nested list": "## Specs\n1. db\n   - Depends on: -\n2. web-api\n   - Depends on: 1\n"
    "3. ui\n   - Depends on: 1, 2\n",
    "table": "## Specs\n| # | Spec | Goal | Depends on |\n|---|---|---|---|\n| 1 | db | Store things | — |\n"
    "| 2 | `web-api` | Serve | db |\n| 3 | ui | Show | db, web-api |\n",
    "fences and crlf": "## Specs\r\n### db\r\n```\r\n### no\r\nDepends on: ui\r\n```\r\n### web-api\r\n"
    "Depends on: db\r\n### ui\r\nDepends on: db; web-api\r\n",
    "underlined headings": "Shop\n====\n\nSpecs\n-----\n### db\n### web-api\nAfter: db\n### ui\n"
    "After: db, web-api\n\nLater\n-----\n### no\n",
    "underlined specs": "Spec 1: DB\n---\nStore things\n\nSpec 2: Web API\n---\nAfter: 1\n\n"
    "Spec 3: UI\n---\nAfter: 1, 2\n",
    "closed headings": "## Specs ##\n### db: Store things ###\n### web-api (after db) ###\n### ui ###\n"
    "#### Dependencies ####\n- db\n- web-api\n",
    "nested fences": "## Specs\n### db\n````\n```\n### no\n```\n````\n### web-api\n~~~\n```\n~~~\n"
    "After: db\n### ui\n```md\n```sh\nls\n```\n```\nAfter: db, web-api\n",
    "comments": "## Specs\n### db <!-- first -->\n<!--\nAfter: ui\n\n### no\n-->\n### web-api\n"
    "After: db <!-- and ui -->\n### ui\nAfter: db, web-api\n",
    "rules under text": "## Specs\n### db\n\nStore things\n---\n### web-api\nAfter: db\n-----\n"
    "<details>\n### ui\nAfter: db, web-api\n---\n",
    "loose list": "**1. db**: Store things\n\n  More words.\n2. web-api\n  - Depends on: 1\n"
    "3) ui\n    Depends on:\n    - db\n    - web-api\n",
    "loose table": "Spec | Goal | After\ndb | Store things |\nweb-api | GET \\| PUT | db\nui | Show | db, web-api\n",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_same_specs(shape):
    specs = read(SHAPES[shape].encode(), "epic.md").specs
    assert [(spec.name, spec.needs) for spec in specs] == [
        ("db", ()),
        ("web-api", ("db",)),
        ("ui", ("db", "web-api")),
    ]
    assert specs[0].goal == ("Store things" if "Store things" in SHAPES[shape] else "db")


def test_a_spec_keeps_its_own_text_and_the_epic_its_introduction():
    epic = read(EPIC.encode(), "epic.md")
    assert epic.intro == "# Epic: Shop\n\nA shop that sells things."
    assert epic.specs[0].text == "### cart\n\nGoal: Add a cart\nDepends on: catalog"


def test_a_name_is_safe_as_a_branch_and_a_folder():
    assert read(b"## Specs\n### ../--$HOME/.git x\n", "epic.md").specs[0].name == "home-git-x"


def test_a_spec_may_be_named_like_a_word_for_nothing():
    specs = read(b"## Specs\n### no-ads\n### notes\nDepends on: no-ads\n", "epic.md").specs
    assert specs[1].needs == ("no-ads",)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Just words.", "names no spec"),
        ("## Specs\n### a\nDepends on: b\n### b\nDepends on: a\n", "cycle: (a -> b -> a|b -> a -> b)"),
        ("## Specs\n### a\nDepends on: a\n", "cycle: a -> a"),
        ("## Specs\n### a\nDepends on: zed\n", "a depends on 'zed'"),
        ("## Specs\n### a\n### A\n", "line 3: two specs are named a"),
        ("## Specs\n### ???\n", "line 2: a spec has no name"),
    ],
)
def test_faults_are_named(text, fault):
    with pytest.raises(RalphError, match=fault):
        read(text.encode(), "epic.md")
