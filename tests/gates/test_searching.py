"""Tests that only search the text of the source, and those that look like them but run something."""

from dataclasses import replace

import pytest

from gitralph.gates.source.outline import outline
from gitralph.gates.source.searching import Search

CODE = ["src/calc.py", "src/calc.js", "main.py", "index.js"]
DATA = ["README.md", "src/page.html"]
PYTHON = (
    "import ast, inspect, os, re, subprocess\nfrom pathlib import Path\n"
    "import calc\nfrom calc import mul, render\nROOT = Path(__file__).parent.parent\n"
)
JAVASCRIPT = (
    "import fs, { readFileSync } from 'node:fs'\nimport { join } from 'path'\nimport vm from 'vm'\n"
    "import { mul, build } from '../src/calc.js'\nimport raw from '../src/calc.js?raw'\nconst one = mul(1, 1)\n"
)


def python(body, before="", fixtures=""):
    return "tests/test_a.py", f"{PYTHON}{before}\ndef test_a({fixtures}):\n    {body}\n"


def javascript(body, before=""):
    return "tests/a.test.js", f"{JAVASCRIPT}{before}\nit('a', async () => {{ {body} }})\n"


SEARCHES = [
    python("assert 'def mul' in Path('src/calc.py').read_text()"),
    python("text = (ROOT / 'src' / 'calc.py').read_text()\n    assert re.search('def mul', text)"),
    python("with open(os.path.join(ROOT, 'src', 'calc.py')) as f: assert 'mul' in f.read()"),
    python("assert '*' in inspect.getsource(calc.mul)"),
    python("assert 'mul' in Path(calc.__file__).read_text()"),
    python("assert callable(mul)\n    assert '*' in inspect.getsource(mul)"),
    python("assert len(ast.parse(open('main.py').read()).body) == 3"),
    python("for file in Path('src').glob('*.py'): assert 'print' not in file.read_text()"),
    python("assert 'mul' in TEXT", "with open('src/calc.py') as f: TEXT = f.read()"),
    python("assert 'mul' in text", "@fixture\ndef text(): return Path('src/calc.py').read_text()", "text"),
    python("assert word in open('main.py').read()", "@mark.parametrize('word', ['mul'])", "word"),
    python("assert 'mul' in self.text", "def setUp(self): self.text = open('main.py').read()", "self"),
    javascript("expect(readFileSync('src/calc.js', 'utf8')).toContain('mul')"),
    javascript(
        "const s = fs.readFileSync(join(__dirname, '..', 'src', 'calc.js')); expect(s).toMatch(/mul/)"
    ),
    javascript(
        "expect(s).toContain('mul')", "const s = readFileSync(new URL('../index.js', import.meta.url))"
    ),
    javascript("expect(s).toContain('mul')", "let s; beforeAll(() => { s = readFileSync('index.js') })"),
    javascript("assert.ok(read('index.js').includes('mul'))", "function read(p) { return readFileSync(p) }"),
    javascript("expect(require('fs').readFileSync('index.js')).toContain('mul')"),
    javascript("expect(raw).toContain('mul')"),
]
OTHERS = [
    python("assert 'mul' in Path('README.md').read_text()"),
    python("assert 'mul' in (Path(calc.__file__).parent / 'page.html').read_text()"),
    python("assert Path('README.md').read_text() in Path('main.py').read_text()"),
    python("assert 'mul' in Path('build/main.py').read_text()"),
    python("assert 'mul' in Path('out', 'calc.py').read_text()"),
    python("assert 'mul' in (project / 'main.py').read_text()", fixtures="project"),
    python("assert 'mul' in self.generated('main.py').read_text()", fixtures="self"),
    python("render()\n    assert 'mul' in Path('main.py').read_text()"),
    python("subprocess.run(['make'])\n    assert 'mul' in Path('main.py').read_text()"),
    python("assert render() == Path('src/calc.py').read_text()"),
    python("assert 'mul' in inspect.getsource(render())"),
    python("assert mul(2, 3) == 6\n    assert '*' in inspect.getsource(mul)"),
    python("found = {}\n    exec(open('main.py').read(), found)\n    assert found['mul'](2, 3) == 6"),
    javascript("expect(readFileSync('src/page.html', 'utf8')).toContain('mul')"),
    javascript("expect(readFileSync(join('dist', 'index.js'), 'utf8')).toContain('mul')"),
    javascript("build(); expect(readFileSync('index.js', 'utf8')).toContain('mul')"),
    javascript("expect(readFileSync(join(out, 'index.js'))).toContain('mul')", "const out = build()"),
    javascript("(await import('../gen.js')).run(); expect(readFileSync('index.js')).toContain('mul')"),
    javascript("expect(vm.runInNewContext(readFileSync('index.js', 'utf8'))).toBe(6)"),
    javascript("expect(new Function(readFileSync('index.js', 'utf8'))()).toBe(6)"),
    javascript("window.eval(readFileSync('index.js', 'utf8')); expect(document.title).toBe('6')"),
]


def only_searches(path, text, new_checks=slice(None)):
    file = outline(path, text)
    (test,) = (unit for unit in file.units.values() if unit.is_test)
    return Search(path, replace(test, checks=test.checks[new_checks]), file).only_reads(CODE, DATA)


@pytest.mark.parametrize("case", SEARCHES)
def test_a_search_of_the_source_is_recognised(case):
    assert only_searches(*case), case


@pytest.mark.parametrize("case", OTHERS)
def test_running_code_or_reading_other_files_is_no_search(case):
    assert not only_searches(*case), case


def test_old_checks_do_not_carry_a_search_that_is_added_to_them():
    case = python("assert mul(2, 3) == 6\n    assert '*' in inspect.getsource(mul)")
    assert only_searches(*case, new_checks=slice(1, None))
