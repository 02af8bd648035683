"""A command in a real pseudo-terminal, whose questions a test answers."""

import contextlib
import os
import pty
import select


class Dialogue:
    def __init__(self, project, args, env):
        self._fd, inner = pty.openpty()
        env = {"TERM": "dumb", "PAGER": "cat", **env}
        self.process = project.spawn(*args, env=env, stdin=inner, stdout=inner, start_new_session=True)
        os.close(inner)
        self.shown, self._seen = "", 0

    def _read(self):
        assert select.select([self._fd], [], [], 120)[0], self.shown
        with contextlib.suppress(OSError):
            data = os.read(self._fd, 65536)
            self.shown += data.decode(errors="replace")
            return bool(data)
        return False

    def answer(self, prompt, reply):
        while prompt not in self.shown[self._seen :]:
            assert self._read(), f"never asked {prompt!r}:\n{self.shown}"
        self._seen = len(self.shown)
        os.write(self._fd, f"{reply}\n".encode())

    def ends(self, code=0):
        while self._read():
            pass
        assert self.process.wait() == code, self.shown

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._fd)
