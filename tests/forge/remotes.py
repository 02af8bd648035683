"""A bare remote, its clones, and shorthand for sessions that stop halfway."""

from tests.support import Project

STATE, BRANCH = "refs/ralph/prd/state", "refs/heads/ralph/prd"


class Origin(Project):
    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), self.root.parent / name)
        return Project(self.root.parent / name)


def run_some(project, *flags, iterations=1):
    return project.ralph("start", *flags, "--max-iterations", iterations, code=1)


def worktree_of(project):
    return Project(project.ralph("path").strip())


def refs(project, *patterns):
    lines = project.git("for-each-ref", "--format=%(refname) %(objectname)", *patterns).splitlines()
    return dict(line.split() for line in lines)


def task_files(task):
    return {f"feature{task}.sh": "echo done\n", f"tests/test_{task}.sh": f"grep -q done feature{task}.sh\n"}
