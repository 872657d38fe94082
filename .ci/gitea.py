"""A throw-away Gitea on loopback, and a runner that takes its jobs and hands them to act."""

import base64
import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Json = Any
Found = TypeVar("Found")

HOST = "127.0.0.1:3000"
URL = f"http://{HOST}"
USER = "dev"
PASSWORD = secrets.token_hex(12)
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))
SETTINGS = f"""
RUN_USER = nobody
[server]
HTTP_ADDR = 127.0.0.1
ROOT_URL = {URL}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[actions]
DEFAULT_ACTIONS_URL = self
[log]
MODE = file
"""


def wait_for(what: str, probe: Callable[[], Found | None]) -> Found:
    for _ in range(600):
        if found := probe():
            return found
        time.sleep(0.2)
    raise TimeoutError(f"waited two minutes for {what}")


def search_path() -> str:
    """The folders of the programs that a job needs. cargo is not among them, so no job can build patchlint."""
    folders = []
    for name in "act", "gitea", "git", "helm", "curl":
        program = shutil.which(name) or sys.exit(f"{name} is not on PATH")
        folders.append(str(Path(program).parent))
    return os.pathsep.join([*folders, "/usr/bin", "/bin"])


def send(method: str, url: str, body: Json, headers: Mapping[str, str]) -> Json:
    is_file = isinstance(body, bytes)
    content_type = "application/octet-stream" if is_file else "application/json"
    data = body if is_file else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": content_type, **headers}, method=method)
    with HTTP.open(request, timeout=120) as response:
        return json.loads(response.read() or "null")


def api(method: str, route: str, body: Json = None) -> Json:
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    return send(method, f"{URL}/api/v1/{route}", body, {"Authorization": f"Basic {login}"})


def is_listening() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", 3000)) == 0


@contextlib.contextmanager
def serving(home: Path) -> Iterator[None]:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this must run in a network namespace that has only loopback, as .ci/end-to-end makes one")
    home.mkdir()
    (home / "app.ini").write_text(SETTINGS)
    # Gitea does not run as root, which is who we are in the namespace.
    as_user = ["unshare", "--map-user=nobody"]
    gitea = [*as_user, "gitea", "--work-path", str(home), "--config", str(home / "app.ini")]
    environment = {"PATH": search_path(), "HOME": str(home), "USER": "nobody"}
    account = ["--username", USER, "--password", PASSWORD, "--email", f"{USER}@example.com"]
    for command in ["migrate"], ["admin", "user", "create", "--admin", "--must-change-password=false", *account]:
        done = subprocess.run([*gitea, *command], env=environment, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stdout + done.stderr)
    with subprocess.Popen([*gitea, "web"], env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for("Gitea", is_listening)
            yield
        finally:
            server.kill()


class Repository:
    """A repository on Gitea, and a clone of it."""

    def __init__(self, folder: Path, files: Mapping[str, str]) -> None:
        self.folder, self.name = folder, f"{USER}/{folder.name}"
        api("POST", "user/repos", {"name": folder.name, "default_branch": "main"})
        folder.mkdir()
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", f"http://{USER}:{PASSWORD}@{HOST}/{self.name}.git")
        self.push(files)
        wait_for("the first push", lambda: not self.api("GET", "")["empty"])

    def api(self, method: str, route: str, body: Json = None) -> Json:
        return api(method, f"repos/{self.name}/{route}".rstrip("/"), body)

    def git(self, *arguments: str) -> None:
        command = ["git", "-c", f"user.name={USER}", "-c", f"user.email={USER}@example.com", *arguments]
        environment = {"PATH": search_path(), "HOME": str(self.folder.parent)}
        subprocess.run(command, cwd=self.folder, env=environment, check=True, capture_output=True)

    def push(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--message=Edit")
        self.git("push", "origin", "HEAD")

    def open_pull_request(self, branch: str, files: Mapping[str, str]) -> int:
        self.git("switch", "--create", branch, "main")
        self.push(files)
        return int(self.api("POST", "pulls", {"title": branch, "head": branch, "base": "main"})["number"])


@dataclass
class Job:
    passed: bool
    log: str


class Runner:
    """Gitea gives each job its workflow, event and token. `actions` has the folder for each `uses`."""

    def __init__(self, scratch: Path, actions: Mapping[str, Path]) -> None:
        self.scratch, self.actions = scratch, actions
        self.login: dict[str, str] = {}
        token = api("POST", "admin/actions/runners/registration-token")["token"]
        runner = self.call("Register", {"name": "act", "token": token, "labels": ["ubuntu-latest"]})["runner"]
        self.login = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def call(self, procedure: str, body: Json) -> Json:
        return send("POST", f"{URL}/api/actions/runner.v1.RunnerService/{procedure}", body, self.login)

    def run_next_job(self) -> Job:
        task = wait_for("a job", lambda: self.call("FetchTask", {}).get("task"))
        job = self.act(base64.b64decode(task["workflowPayload"]), task["context"])
        result = "RESULT_SUCCESS" if job.passed else "RESULT_FAILURE"
        self.call("UpdateTask", {"state": {"id": task["id"], "result": result}})
        return job

    def act(self, workflow: bytes, context: Json) -> Job:
        home = Path(tempfile.mkdtemp(dir=self.scratch))
        (home / "workflow.yaml").write_bytes(workflow)
        (home / "event.json").write_text(json.dumps(context["event"]))
        command = ["act", context["event_name"], "--workflows=workflow.yaml", "--eventpath=event.json"]
        command += ["--platform=ubuntu-latest=-self-hosted", "--container-daemon-socket=-", "--no-skip-checkout"]
        command += ["--action-offline-mode", "--no-cache-server", f"--action-cache-path={home / 'act'}"]
        command += ["--artifact-server-addr=127.0.0.1", "--cache-server-addr=127.0.0.1"]
        command += [f"--github-instance={HOST}", f"--secret=GITHUB_TOKEN={context['token']}"]
        for name, folder in self.actions.items():
            command.append(f"--local-repository={name}={folder}")
        for name in "server_url", "api_url", "repository", "ref", "run_id", "run_number", "run_attempt":
            command.append(f"--env=GITHUB_{name.upper()}={str(context[name]).rstrip('/')}")
        # Gitea's own runner sets the second.
        command += [f"--env=SHA_REF={context['sha']}", "--env=GITEA_ACTIONS=true"]
        # A job inherits act's environment.
        environment = {"PATH": search_path(), "HOME": str(home), "ACT_DISABLE_VERSION_CHECK": "1"}
        environment["DOCKER_HOST"] = f"unix://{home}/no-docker"
        done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True, timeout=300, check=False)
        return Job(done.returncode == 0, done.stdout + done.stderr)
