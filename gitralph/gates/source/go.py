"""The outline of a Go test file."""

from gitralph.gates.source.braced import Builder
from gitralph.gates.source.syntax import Syntax, walk
from gitralph.gates.source.units import RUNS_AROUND_TESTS, Outline


def outline(syntax: Syntax) -> Outline:
    builder = Builder(syntax)
    for node in builder.remaining():
        if node.type == "package_clause":
            builder.take(node.byte_range)
        elif node.type == "import_declaration":
            for spec in walk(node, syntax.children):
                if spec.type == "import_spec" and (tokens := syntax.tokens(spec)):
                    builder.take_import(node.byte_range, tokens[:1], tokens[-1])
        elif node.type == "function_declaration" and (title := node.child_by_field_name("name")):
            name = syntax.text(title)
            inert = not RUNS_AROUND_TESTS.match(name)
            is_test = inert and name.startswith(("Test", "Example", "Fuzz"))
            tokens = syntax.between(title.end_byte, node.end_byte)
            builder.take_unit(node, name, tokens, is_test=is_test, inert=inert)
    return builder.finish()
