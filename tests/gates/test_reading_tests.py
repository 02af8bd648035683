"""Reading test files without running them."""

import random
import subprocess
import sys

import pytest

from gitralph.gates.source.lexer import meaning
from gitralph.gates.source.mixed import split
from gitralph.gates.source.outline import outline
from gitralph.gates.source.substance import real_checks, with_helpers

FRAMES = {
    "test_a.py": "from app import f\ndef test_a():\n    {}\n",
    "a.test.ts": "import {{ f }} from './app'\nit('a', () => {{ {} }})",
    "a_test.go": "package a\nfunc TestA(t *testing.T) {{ {} }}",
    "a.rs": "#[test]\nfn a() {{ {} }}",
}


@pytest.mark.parametrize(
    ("path", "body", "is_real"),
    [
        ("test_a.py", "assert f(1) == 2", True),
        ("test_a.py", "assert f() != f()", True),
        ("test_a.py", "assert f.LIMIT == 3", True),
        ("test_a.py", "with pytest.raises(ValueError): f(0)", True),
        ("test_a.py", "total = 0\n    total += f()\n    assert total == 3", True),
        ("test_a.py", "self.assertTrue(True)", False),
        ("test_a.py", "assert f is not None", False),
        ("test_a.py", "assert hasattr(f, 'x')", False),
        ("test_a.py", "assert 1 + 1 == 2", False),
        ("test_a.py", "assert (f(1) == 2, 'why')", False),
        ("test_a.py", "try: assert f(1) == 2\n    except AssertionError: pass", False),
        ("test_a.py", "try: assert f(1) == 2\n    except Exception: raise", True),
        ("test_a.py", "try: assert f(1) == 2\n    except OSError: pass", True),
        ("test_a.py", "assert True\n    return\n    assert f(1) == 2", False),
        ("a.test.ts", "expect(toRoman(4)).toBe('IV')", True),
        ("a.test.ts", "t.equal(f(2), 4); t.end()", True),
        ("a.test.ts", "t.deepEqual(f(2), [4])", True),
        ("a.test.ts", "t.is(f(2), 4)", True),
        ("a.test.ts", "f(2).should.equal(4)", True),
        ("a.test.ts", "strictEqual(f(2), 4)", True),
        ("a.test.ts", "run(() => { f(2).should.be.eql(4) })", True),
        ("a.test.ts", "f(2); t.ok(true); t.end()", False),
        ("a.test.ts", "t.equal(f(2), f(2))", False),
        ("a.test.ts", "t.plan(1); t.pass()", False),
        ("a.test.ts", "f(2).should.equal(f(2))", False),
        ("a.test.ts", "await expect(f()).rejects.toThrow()", True),
        ("a.test.ts", "try { expect(f()).toBe(1) } catch {}", False),
        ("a.test.ts", "try { expect(f()).toBe(1) } catch (e) { throw e }", True),
        ("a.test.ts", "try { expect(f()).toBe(1) } finally { close() }", True),
        ("a.test.ts", "assert.ok(true)", False),
        ("a.test.ts", "expect(typeof f).toBe('function')", False),
        ("a.test.ts", "await expect<number>(f()).resolves.toBe(1)", True),
        ("a.test.ts", "await request(f).get('/').expect(200)", True),
        ("a.test.ts", "expect(`${f(1)}`).toBe('1')", True),
        ("a.test.ts", "expect('ab').toMatch(/a/)", False),
        ("a.test.ts", "expected.push(f()); checkbox.click(); expect(1).toBe(1)", False),
        ("a.rs", "select! { x = f() => { assert_eq!(x, 1); } }", True),
        ("a.rs", "assert!(true); Ok(f())", False),
        ("a_test.go", 'ok := F(); if !ok { t.Error("no") }', True),
        ("a_test.go", 'if false { t.Error("no") }', False),
        ("a.rs", "assert_eq!(f::<&'static str>('a'), 1);", True),
        ("a.rs", "assert_eq!(f(), f());", False),
    ],
)
def test_a_check_is_real_if_the_code_can_fail_it(path, body, is_real):
    file = outline(path, FRAMES[path].format(body))
    (test,) = (unit for unit in file.units.values() if unit.is_test)
    assert test.checks
    assert bool(real_checks(test, file)) == is_real


def test_layout_quotes_and_comments_are_no_change():
    plain = "it('a', () => { expect(f(1, 2)).toBe('x') })"
    formatted = 'it("a", () => {\n  // why\n  expect(\n    f(1, 2,),\n  ).toBe("x");\n});\n'
    assert outline("a.test.js", plain) == outline("a.test.js", formatted)


def test_broken_source_is_read_and_split_without_loss():
    pieces = "import use const it ( ) { } [ ] #[test] fn func . \" 'a' = require :: ; if expect ! mod x /*"
    chance = random.Random(1)
    for _ in range(1000):
        text = " ".join(chance.choices(pieces.split(), k=chance.randint(1, 10)))
        for path in FRAMES:
            outline(path, text)
        assert sorted("".join(split("a.rs", text, ())).replace("\n", "")) == sorted(text)


TWO_TESTS = {
    "js": "it('one', () => { @ })\nit('two', () => { expect(f(1)).toBe(2) })\n",
    "go": 'package a\nfunc TestOne(t *T) { @ }\nfunc TestTwo(t *T) { if F(`a`) != 2 { t.Error("no") } }\n',
    "rs": '#[test]\nfn one() { @ }\n#[test]\nfn two() { assert_eq!(f("a"), 2); }\n',
}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("a.test.js", r"expect(f()).toMatch(/https?:\/\//)"),
        ("a.test.js", r"expect(f()).toMatch(/[({]\/*/)"),
        ("a.test.js", "expect(f()).toMatch(/'/); g(('a'))"),
        ("a.test.js", "expect(f() / 2).toBe(g(1 / 2))"),
        ("a.test.js", "expect(`a${f(`(`)}`).toBe('a')"),
        ("a.test.jsx", "expect(f(<p>it's :( at http://a</p>)).toBe('a')"),
        ("a.test.tsx", "expect(f<Props>(<p>it's :(</p>)).toBe('a')"),
        ("a.test.ts", "expect(<number>f(/`/)).toBe(1)"),
        ("a.test.ts", "expect(await vi.importActual<typeof import('./f')>('./f')).toEqual(f)"),
        ("a.test.js", "const flow: Array<?number> = f(); expect(flow).toEqual([1])"),
        ("a_test.go", r'if F(`\`) != 1 { t.Error("no") }'),
        ("a.rs", 'assert_eq!(f(r##"a"#{"##), 1);'),
        ("a.rs", r'assert_eq!(f(r"\"), 1);'),
        ("a.rs", "/* a /* b */ { */ assert_eq!(f(), 1);"),
    ],
)
def test_no_literal_or_comment_hides_the_next_test(path, body):
    file = outline(path, TWO_TESTS.get(path[-2:], TWO_TESTS["js"]).replace("@", body))
    assert [unit.name.lower()[-3:] for unit in file.units.values()] == ["one", "two"]
    assert [len(real_checks(unit, file)) for unit in file.units.values()] == [1, 1]


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        (
            "a.test.js",
            r"it('it\'s', f); it.each([1])('n %s', f); test.each`a`('$a', f)",
            ["it's", "n %s", "$a"],
        ),
        ("a.test.js", "it('is ' + n, () => {}); it(n, () => {}); test(n)", ["is ${n}", "${n}"]),
        ("a.test.js", "test.describe('all', () => { test('a', f); test('a', f) })", ["a", "a"]),
        ("a.test.js", "import a from './a.json' assert { type: 'json' }\nit('a', f)", ["a"]),
        ("a.test.js", "/a/.test('b'); items('c'); test.beforeEach('d', () => {}) // it('e', f)", []),
        ("a_test.go", "package a\nfunc TestMain(m *M) {}\nfunc FuzzA(f *F) {}\nfunc b() {}", ["FuzzA"]),
        ("a.rs", "#[tokio::test] async fn setup_works() {} #[cfg(test)] fn b() {}", ["setup_works"]),
        ("a.rs", "proptest! { #[test] fn a(n in 0..9u8) { assert!(f(n)); } }", ["a"]),
    ],
)
def test_tests_are_found_by_their_names(path, text, found):
    assert [unit.name for unit in outline(path, text).units.values() if unit.is_test] == found


@pytest.mark.parametrize(
    ("path", "old", "new", "is_same"),
    [
        ("a.js", r"f(/a\//, 1)", r"f(/a\//, 2)", False),
        ("a.js", "f(/a b/)", "f(/a  b/)", False),
        ("a.js", "f(/a/)", "f('a')", False),
        ("a.js", r"f('\n')", r"f('n')", False),
        ("a.js", r"f('it\'s')", 'f("it\'s")', True),
        ("a.jsx", "<a>http://one</a>", "<a>http://two</a>", False),
        ("a.jsx", "<a>one two</a>", "<a>\n  one\n  two\n</a>", True),
        ("a.rs", "/* a /* b */ c */ fn f() {}", "fn f() {}", True),
        ("a.rs", r'const A: &str = r"\n";', r'const A: &str = "\n";', False),
    ],
)
def test_only_comments_and_layout_mean_nothing(path, old, new, is_same):
    assert (meaning(path, old) == meaning(path, new)) == is_same


@pytest.mark.parametrize(
    ("path", "code", "tests"),
    [
        (
            "a.rs",
            'const É: &str = r##"é"#{"##;\n',
            "#[allow(unused)]\n#[cfg(test)]\nmod tests { /* /* */ } */ }",
        ),
        ("a.ts", "const é = /{/\n", "if (import.meta.vitest) { it('a', () => f(/}/)) }"),
    ],
)
def test_tests_are_split_from_the_code_beside_them(path, code, tests):
    assert split(path, code + tests + code, ()) == (code + code, tests)


def test_a_javascript_test_has_the_checks_of_its_helpers():
    file = outline("a.test.js", "const same = (a, b) => expect(a).toBe(b)\nit('a', () => same(f(1), 2))")
    (test,) = (unit for unit in file.units.values() if unit.is_test)
    assert [len(unit.checks) for unit in with_helpers(test, file)] == [0, 1]


def test_deep_nesting_is_read():
    text = f"it('a', () => expect(f()).toEqual({'[' * 3000}{']' * 3000}))"
    assert outline("a.test.js", text).unit_names == {"a"}


def test_python_and_shell_load_no_grammar():
    script = (
        "import sys, gitralph.gates.source.outline as reader, gitralph.gates\n"
        "reader.outline('test_a.py', 'assert f()'), reader.outline('test.sh', 'f')\n"
        "assert 'tree_sitter' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
