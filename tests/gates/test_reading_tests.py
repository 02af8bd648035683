"""Reading test files without running them."""

import random

import pytest

from gitralph.gates.source.mixed import split
from gitralph.gates.source.outline import outline
from gitralph.gates.source.substance import real_checks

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
