"""Where a project keeps its tests, and trees with the tests of one version on the code of another."""

from collections.abc import Iterable

from gitralph.gates.project.commands import Reach, reach_of
from gitralph.gates.project.files import Files
from gitralph.gates.project.paths import is_test
from gitralph.gates.source.mixed import split
from gitralph.gates.source.outline import outline
from gitralph.gates.source.units import Outline
from gitralph.git import Entry
from gitralph.session.records import Gate


class Layout:
    """Where a project keeps its tests: by name, in scripts that gates start, and beside the code."""

    def __init__(self, gates: Iterable[Gate], *versions: Files) -> None:
        commands = [gate.command for gate in gates if gate.kind in ("test", "check")]
        self.reach = Reach()
        for files in versions:
            self.reach.add(reach_of(commands, files))

    def is_all_test(self, path: str) -> bool:
        return is_test(path) or path in self.reach.scripts

    def parts(self, files: Files, path: str) -> tuple[str, str]:
        """A file's code and its tests."""
        text = files.text(path)
        return ("", text) if self.is_all_test(path) else split(path, text, self.reach.targets_in(path))

    def outline(self, files: Files, path: str) -> Outline:
        return outline(path, self.parts(files, path)[1])

    def graft(self, files: Files, donor: Files, paths: Iterable[str]) -> str:
        """The tree of `files`, with the donor's tests in these paths."""
        edits: dict[str, Entry | bytes | None] = {}
        for path in paths:
            code, (donors_code, tests) = self.parts(files, path)[0], self.parts(donor, path)
            same_code = code.split() == donors_code.split()
            edits[path] = donor.entry(path) if same_code else f"{code}\n{tests}\n".encode()
        return files.repo.objects.edit(files.tree, edits)
