"""As much of GitHub's API as we use, on loopback, over a real bare repository.

Replies, `Link` paging, cursors and errors follow docs.github.com. `gh` speaks plain HTTP to the host
github.localhost, and is sent here by the proxy variables.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

HOST, TOKEN = "github.localhost", "made-up-token-for-the-mock"
URL = f"http://{HOST}/acme/app"


class Refusal(Exception):
    def __init__(self, status, message, *errors):
        self.status, self.body = status, {"message": message} | ({"errors": errors} if errors else {})


def invalid(**error):
    return Refusal(422, "Validation Failed", {"resource": "PullRequest", "code": "custom", **error})


class GitHub:
    def __init__(self, origin):
        self.origin = origin
        self.pulls, self.comments, self.reviews, self.issue_comments = [], [], [], []
        self.issues, self.logs, self.resolved = {}, {}, set()
        self.permissions = {"owner": "admin", "writer": "write", "reader": "read"}
        self.check_runs = self.statuses = lambda commit: []
        self.has_drafts = True
        self.repository = "acme/app"  # the one with the pull requests and issues; the branches are acme/app's
        self.parent = None  # of acme/app
        self.refusals = []  # for the next requests
        self._ids = count(3_000_000_000)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def comment(self, login, body, *, to=None, resolved=False):
        number = next(self._ids)
        comment = {
            "id": number,
            "node_id": f"PRRC_{number}",
            "user": login and {"login": login},
            "body": body,
        }
        comment |= {"path": "app.sh", "line": 1, "diff_hunk": "@@ -0,0 +1 @@\n+echo app"}
        self.comments.append(comment | ({"in_reply_to_id": to} if to else {}))
        self.resolved |= {number} if resolved else set()
        return number

    def review(self, login, state, body=""):
        number = next(self._ids)
        url = f"{URL}/pull/1#pullrequestreview-{number}"
        self.reviews.append(
            {"id": number, "user": {"login": login}, "state": state, "body": body, "html_url": url}
        )

    def squash_merge(self):
        """With the title alone as its message; then the branch is deleted."""
        pull, git = self._pull(len(self.pulls)), self.origin.git
        tree = git("merge-tree", "--write-tree", "main", pull["head"]["sha"])
        commit = git("commit-tree", "-p", "main", "-m", f"{pull['title']} (#{pull['number']})", tree)
        git("update-ref", "refs/heads/main", commit)
        git("update-ref", f"refs/pull/{pull['number']}/head", pull["head"]["sha"])
        git("branch", "-D", pull["head"]["ref"])
        pull |= {"state": "closed", "merged_at": "2026-01-01T00:00:00Z"}

    def _pull(self, number):
        pull = self.pulls[int(number) - 1]
        if pull["state"] == "open":
            pull["head"]["sha"] = self.origin.git("rev-parse", f"refs/heads/{pull['head']['ref']}")
        return pull

    def _open(self, head):
        found = (p for p in self.pulls if p["state"] == "open" and f"acme:{p['head']['ref']}" == head)
        return [self._pull(pull["number"]) for pull in found]

    def _create(self, fields):
        if self.repository != "acme/app":
            if not fields["head"].startswith("acme:"):
                raise invalid(field="head", code="invalid")
            fields["head"] = fields["head"].removeprefix("acme:")
        for key in ("base", "head"):
            if not self.origin.git("branch", "--list", fields[key]):
                raise invalid(field=key, code="invalid")
        if self._open(f"acme:{fields['head']}"):
            raise invalid(message=f"A pull request already exists for acme:{fields['head']}.")
        if fields["draft"] and not self.has_drafts:
            raise invalid(message="Draft pull requests are not supported in this repository.")
        number = len(self.pulls) + 1
        own = {
            "number": number,
            "node_id": f"PR_{number}",
            "html_url": f"http://{HOST}/{self.repository}/pull/{number}",
            "state": "open",
        }
        self.pulls.append(fields | own | {"head": {"ref": fields["head"]}, "merged_at": None})
        return self._pull(number)

    def rest(self, method, path, query, body):
        if len(body.get("body", "")) > 65_536:
            raise invalid(field="body", message="body is too long (maximum is 65536 characters)")
        _, _, owner, name, *rest = path.split("/")
        repository = f"{owner}/{name}"
        if not rest:
            parent = {"parent": {"full_name": self.parent}} if self.parent and owner == "acme" else {}
            return {"full_name": repository, "default_branch": "main", **parent}
        if repository != self.repository:
            if (method, rest) == ("GET", ["pulls"]):
                return []
            raise Refusal(404, f"Not Found in {repository}")
        match method, *rest:
            case "GET", "collaborators", *_ if repository == self.parent:
                raise Refusal(403, "Must have push access to view collaborator permission.")
            case "GET", "pulls":
                return self._open(query["head"])
            case "POST", "pulls":
                return self._create(body)
            case "GET" | "PATCH", "pulls", number:
                self._pull(number).update(body)
                return self._pull(number)
            case "GET", "pulls", _, "comments":
                return self.comments
            case "GET", "pulls", _, "reviews":
                return self.reviews
            case "POST", "pulls", _, "comments", first, "replies":
                if any(c["id"] == int(first) and "in_reply_to_id" not in c for c in self.comments):
                    return {"id": self.comment("owner", body["body"], to=int(first))}
            case "POST", "issues", _, "comments":
                self.issue_comments.append(body["body"])
                return {"id": next(self._ids)}
            case "GET", "issues", number if int(number) in self.issues:
                return self.issues[int(number)]
            case "GET", "collaborators", login, "permission" if not login.endswith("%5D"):
                return {"permission": self.permissions.get(login, "none")}
            case "GET", "commits", commit, "check-runs":
                return {"check_runs": self.check_runs(commit)}
            case "GET", "commits", commit, "status":
                return {"statuses": self.statuses(commit)}
            case "GET", "actions", "jobs", job, "logs" if int(job) in self.logs:
                return f"http://{HOST}/logs/{job}"
        raise Refusal(404, "Not Found")

    def graphql(self, query, variables):
        if verb := re.search(r"convertPullRequestToDraft|markPullRequestReadyForReview", query):
            self._pull(variables["id"].removeprefix("PR_"))["draft"] = verb[0].startswith("convert")
            return {verb[0]: {"clientMutationId": None}}
        assert f"{variables['owner']}/{variables['name']}" == self.repository
        assert type(variables["number"]) is int
        if "authorCanPushToRepository" in query:
            return {"repository": {"pullRequest": {"reviews": self._reviewers()}}}
        size, start = (
            int(re.search(r"reviewThreads\(first: (\d+)", query)[1]),
            int(variables.get("endCursor", 0)),
        )
        assert size <= 100
        firsts = [comment for comment in self.comments if "in_reply_to_id" not in comment]
        nodes = [
            {"isResolved": first["id"] in self.resolved, "comments": {"nodes": [{"id": first["node_id"]}]}}
            for first in firsts[start : start + size]
        ]
        page = {"hasNextPage": start + size < len(firsts), "endCursor": str(start + size)}
        return {"repository": {"pullRequest": {"reviewThreads": {"nodes": nodes, "pageInfo": page}}}}

    def _reviewers(self):
        """Each comment is in a review."""
        authors = [item["user"] for item in (*self.comments, *self.reviews)]
        writers = [{"login": login} for login, may in self.permissions.items() if may != "read"]
        nodes = [{"author": author, "authorCanPushToRepository": author in writers} for author in authors]
        return {"nodes": nodes, "pageInfo": {"hasNextPage": False, "endCursor": None}}


class _Handler(BaseHTTPRequestHandler):
    def handle_one(self):
        github, url = self.server.github, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        body = json.loads(self._body() or "{}")
        try:
            if url.path.startswith("/logs/"):
                return self._send(200, github.logs[int(url.path.removeprefix("/logs/"))])
            if self.headers["Authorization"] != f"token {TOKEN}":
                raise Refusal(401, "Bad credentials")
            if github.refusals:
                raise github.refusals.pop(0)
            if url.path == "/graphql":
                return self._send(200, {"data": github.graphql(body["query"], body["variables"])})
            answer = github.rest(self.command, url.path, query, body)
        except Refusal as refusal:
            return self._send(refusal.status, refusal.body)
        if isinstance(answer, str):
            return self._send(302, "", Location=answer)
        return self._send_page(url, query, answer)

    do_GET = do_POST = do_PATCH = handle_one

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        data = b""
        while size := int(self.rfile.readline(), 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return data

    def _send_page(self, url, query, answer):
        key = next(
            (key for key in ("check_runs", "statuses") if isinstance(answer, dict) and key in answer), None
        )
        items, headers = answer[key] if key else answer, {}
        if isinstance(items, list):
            size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
            shown = items[(page - 1) * size : page * size]
            answer = {"total_count": len(items), key: shown} if key else shown
            if page * size < len(items):
                following = url._replace(query=urlencode(query | {"page": page + 1})).geturl()
                headers["Link"] = f'<{following}>; rel="next"'
        self._send(201 if self.command == "POST" else 200, answer, **headers)

    def _send(self, status, value, **headers):
        is_text = isinstance(value, str)
        data = (value if is_text else json.dumps(value)).encode()
        kind = "text/plain" if is_text else "application/json; charset=utf-8"
        self.send_response(status)
        for name, content in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            self.send_header(name, content)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass
