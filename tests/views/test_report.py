import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

from gitralph.git import Entry
from gitralph.session.records import Record, Spend
from gitralph.views.report import charts
from tests.views.browser import Browser
from tests.views.sessions import write_session

HOSTILE = (
    "</pre></title>\"'><script>window.owned=1</script><img src=x.png onerror=window.owned=1>\x1b[2J{{ 7*7 }}"
)
DOCUMENT = f"# The plan\n\n{HOSTILE}\n\n![a](x.png) [b](javascript:window.owned=1)\n\n|a|\n|-:|\n|b|\n"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.text = html, [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def section(self, name):
        return Page(re.search(f'<section id="{name}">.*?</section>', self.html, re.DOTALL)[0]).text


def hostile_session(app):
    fields = dict.fromkeys(("title", "summary", "reason", "feedback", "engine"), HOSTILE) | {
        "proof": "flagged",
        "flags": [{"path": "<b>x.sh", "what": HOSTILE}],
        "gates": [{"name": HOSTILE, "status": "passed", "output": HOSTILE}],
        "findings": [{"title": HOSTILE}],
        "artifacts": {"plan.md": ""},
    }
    files = {"<b>x.sh": HOSTILE.encode() + b"\xff\n"}
    stored = {"artifacts/1/plan.md": DOCUMENT.encode()}
    write_session(
        app, [(files, fields)], workflow="springfield", stored=stored, goal=HOSTILE, learnings=[HOSTILE]
    )


def long_session(app, length, lines=40):
    def iteration(n):
        seconds = 60 + n * 37 % 50
        spend = Spend(
            turns=1,
            seconds=seconds,
            input_tokens=9000 + n,
            cached_tokens=30_000,
            output_tokens=2000,
            cost_usd=0.25,
        )
        fields = {
            "task": str(n),
            "title": f"Add part {n}",
            "worker": n % 4 + 1,
            "engine": "claude",
            "spend": spend,
        }
        fields |= {"started": 1.7e9 + n * 30 + 86400 * (n > length / 2), "seconds": seconds + 10}
        fields |= {"gates": [{"name": "pytest", "status": "passed", "output": "." * 1500}]}
        if n % 9 == 0:
            return {}, fields | {"result": "failed", "feedback": "1 failed"}
        code = "".join(f"def part_{n}_{line}(): return {line}\n" for line in range(lines))
        return {f"src/{n // 50}/part{n}.py": code.encode()}, fields | {
            "proof": "proved" if n % 7 else "unproved"
        }

    write_session(app, map(iteration, range(1, length + 1)))


def test_a_real_run_is_reported_from_git_alone_and_outside_the_checkout(app, agent, tmp_path):
    agent.does("""
        case $RALPH_ITERATION in
        1) prove ;;
        3) work; rm tests/test_app.sh; result '{"reason": "That test is obsolete."}' ;;
        *) work ;;
        esac""")
    app.ralph("start", *agent.flags, "--max-iterations", 3, code=1)
    shutil.rmtree(tmp_path / "home/.local/state")
    page = Page(Path(app.ralph("report").strip()).read_text())
    assert app.git("status", "--porcelain", "--ignored") == ""

    sections = [attrs["id"] for tag, attrs in page.tags if tag == "section"]
    assert sections == ["flagged", "timeline", "tasks", "iterations"]
    flagged = page.section("flagged")
    assert "That test is obsolete." in flagged and "-test -f app.sh" in flagged and "feature2" not in flagged
    assert re.search(
        r"1proved *Add one2.*2flagged *Add two1.*3open *Add three", page.section("tasks"), re.DOTALL
    )
    failed = page.section("iterations").split("Add one")[1]
    assert "FAILED tests/test_1.sh" in failed and "+grep -q done feature1.sh" in failed
    assert "Costunknown" in page.text and "$0.00" not in page.text

    app.ralph("revert", 2)
    page = Page(app.ralph("report", "-o", "-"))
    assert 'id="flagged"' not in page.html and page.text.count("(not on the branch)") == 1


def test_text_stays_text(app):
    hostile_session(app)
    page = Page(app.ralph("report", "-o", "-"))
    tags = [tag for tag, _ in page.tags]
    assert tags.count("script") == 1 and "img" not in tags and "\x1b" not in page.html
    assert all(attrs["href"].startswith("#") for _, attrs in page.tags if "href" in attrs)
    assert "<h1>The plan</h1>" in page.html and "![a](x.png)" in page.section("artifacts")
    assert HOSTILE.replace("\x1b[2J", "") in page.section("flagged")


def test_huge_diffs_are_cut_but_never_at_a_flagged_files_expense(app):
    link = Entry(app.git("rev-parse", "HEAD:app.sh"), 0o120000)
    files = {f"a{n}.txt": b"line of text\n" * (30_000 if n < 5 else n) for n in range(150)}
    files |= {"a.bin": b"\0\1", "a.js": b"x" * 3_000_000, "app.sh": link, 'z "q".sh': b"the flagged line\n"}
    flags = [{"path": 'z "q".sh', "what": "changed"}]
    write_session(app, [(files, {"proof": "flagged", "flags": flags})])
    page = Page(app.ralph("report", "-o", "-"))
    assert len(page.html) < 400_000
    assert "+the flagged line" in page.section("flagged")
    assert all(
        words in page.text for words in ("Cut here", "binary, or very large", "+30000", "And 54 more files")
    )


def test_it_starts_no_git_process_for_each_iteration(app, tmp_path):
    long_session(app, 60)
    page = Page(app.ralph("report", "-o", "-", env={"GIT_TRACE": str(tmp_path / "trace")}))
    assert (tmp_path / "trace").read_text().count("built-in: git") < 20
    assert "+def part_60_39()" in page.text and "$15.00" in page.section("timeline")


def test_an_empty_session_and_a_file_that_cannot_be_written(app):
    write_session(app, [])
    assert "No iteration yet." in app.ralph("report", "-o", "-")
    assert "Cannot write nowhere/x.html" in app.ralph("report", "-o", "nowhere/x.html", code=2)


def test_the_timeline_leaves_out_idle_time_and_a_killed_runners_absence():
    def record(started, seconds, result="passed"):
        spend = Spend(turns=1, seconds=seconds / 2, cost_usd=1) if result == "passed" else Spend()
        return Record(number=1, step="x", result=result, started=started, seconds=seconds, spend=spend)

    line = charts.timeline(
        [record(100, 40), record(120, 30), record(150, 8000, "interrupted"), record(9000, 50)]
    )
    assert [span[1:] for span in line.spans] == [(0, 20, 40), (20, 35, 50), (50, 50, 50), (50, 75, 100)]
    assert (line.seconds, line.resumes) == (100, [50])
    [cost] = charts.curves(line, cost=lambda spend: spend.cost_usd, output=lambda spend: spend.output_tokens)
    assert cost == ("cost", 3, "M0 100H40.0V66.67H50.0V33.33H100.0V0.00H100")


@pytest.fixture
def browser(tmp_path):
    program = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("no Chromium")
    yield (browser := Browser(program, tmp_path / "profile"))
    browser.close()


@pytest.mark.slow
def test_in_a_browser_nothing_loads_or_runs_but_the_page(app, browser, tmp_path):
    hostile_session(app)
    app.ralph("report", "-o", file := tmp_path / "report.html")
    backgrounds = set()
    for scheme, width in (("light", 1200), ("dark", 400)):
        browser.open(file, scheme, width)
        assert browser.ask("document.querySelectorAll('#flagged .added').length") == 1
        browser.ask("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert browser.ask("[typeof owned, document.querySelectorAll('.added').length]") == ["undefined", 2]
        assert browser.ask("document.documentElement.scrollWidth <= innerWidth")
        assert [sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")] == [
            file.as_uri()
        ]
        assert browser.seen("Log.entryAdded") == browser.seen("Runtime.exceptionThrown") == []
        backgrounds.add(browser.ask("getComputedStyle(document.body).backgroundColor"))
        browser.screenshot(tmp_path / f"{scheme}.png")
    assert len(backgrounds) == 2
    inject = "document.body.append(Object.assign(document.createElement('script'), {text: 'owned = 1'}))"
    assert browser.ask(f"{inject}; typeof owned") == "undefined"


@pytest.mark.slow
def test_two_thousand_iterations_can_be_searched_and_reached(app, browser, tmp_path):
    long_session(app, 2000, lines=150)
    app.ralph("report", "-o", file := tmp_path / "report.html")
    browser.open(file)
    assert browser.ask("document.querySelectorAll('*').length") < 100_000
    browser.screenshot(tmp_path / "long.png")

    def enter(name, value):
        browser.ask(f"$('{name}').value = '{value}'; $('{name}').dispatchEvent(new Event('input'))")

    enter("result", "failed")
    assert browser.ask("$('shown').textContent") == "222 of 2000"
    enter("result", "")
    enter("search", "PART_1234_7()")
    assert browser.ask("rows.filter(row => row.checkVisibility()).map(row => row.id)") == ["i1234"]
    enter("zoom", 3)
    assert browser.ask("Math.round($('track').clientWidth / $('track').parentElement.clientWidth)") == 8
    browser.ask(
        """document.querySelector('#track a[href="#i1999"]').dispatchEvent(new MouseEvent('click'))"""
    )
    browser.ask("0")
    assert browser.ask("$('i1999').open && $('i1999').querySelector('.added').checkVisibility()")
