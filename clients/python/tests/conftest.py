"""Every test talks to a real `spanwarden serve`."""

import json
import os
import re
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from spanwarden import Warden

os.environ.update(LANGSMITH_TRACING_V2="false", PYDANTIC_AI_NO_BANNER="1")

CLI = Path(__file__).parents[3] / "dist/src/cli/main.js"
RULES = """
tools:
  search: { effect: read }
  hold: { effect: reversible, undo: { tool: release, args: '{"hold": result.id}' } }
  release: { effect: reversible }
  book: { effect: irreversible }
rules:
  - { id: dear, tool: book, require: args.price <= 400, score: 40 }
  - { id: absurd, tool: book, require: args.price <= 5000, message: "{{args.price}} is absurd" }
  - { id: asked-for, tool: greet, require: seen(args.name) }
  - { tool_not_called: wipe, score: 90 }
"""


class Guard:
    token = "agent-token-for-tests"
    operator_token = "operator-token-for-tests"

    def __init__(self, folder):
        self.folder, self.port = folder, "0"
        (folder / "rules.yaml").write_text(RULES)

    def start(self):
        self.process = subprocess.Popen(
            ["node", CLI, "serve", "--port", self.port, "--data", "data", "--rules", "rules.yaml"],
            cwd=self.folder,
            env={
                "PATH": os.environ["PATH"],
                "SPANWARDEN_AGENT_TOKEN": self.token,
                "SPANWARDEN_OPERATOR_TOKEN": self.operator_token,
            },
            stdout=subprocess.PIPE,
            text=True,
        )
        found = (re.search(r" at (http://\S+:(\d+))$", line) for line in self.process.stdout)
        self.url, self.port = next(filter(None, found)).groups()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def operator(self, path, body=None):
        headers = {"authorization": f"Bearer {self.operator_token}"}
        request = urllib.request.Request(self.url + path, body and json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)

    def answer(self, pause, verdict):
        self.operator(f"/v1/approvals/{pause['approvalId']}", {"verdict": verdict})

    def journal(self, run, kind):
        entries = self.operator(f"/v1/runs/{run.id}/journal")["entries"]
        return [event for entry in entries for event in entry["events"] if event["type"] == kind]


def eventually(look):
    deadline = time.monotonic() + 60
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def outcomes(run):
    return [decision["outcome"] for decision in run.view()["decisions"]]


@pytest.fixture(scope="session")
def guard(tmp_path_factory):
    guard = Guard(tmp_path_factory.mktemp("guard"))
    guard.start()
    yield guard
    guard.kill()


@pytest.fixture
def start(guard):
    """Starts a run on a warden with these options."""
    wardens = []

    def start(plan=None, url=None, **options):
        wardens.append(Warden(url or guard.url, guard.token, **options))
        return wardens[-1].start_run(plan=plan)

    yield start
    for warden in wardens:
        warden.close()


@pytest.fixture
def run(start):
    return start()
