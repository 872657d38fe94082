#!/usr/bin/env python3
"""Print what the real Argo CD generates for the Applications and ApplicationSets in folders.

  with-cluster argo-reference.py [--url URL] TREE...

Each TREE is a copy of the repository at URL. For each, one JSON line is printed: the Applications
that every ApplicationSet generates, and the manifests (or the error) of every Application,
including those that other Applications render. It needs argocd (the multi-call binary),
redis-server, kustomize, helm, git, kubectl and PyYAML, and a throw-away cluster in KUBECONFIG.

Everything listens on 127.0.0.1. Sources in other repositories and generators that ask other hosts
are not evaluated. Give it only trees whose kustomizations and charts download nothing.
Nothing is synced, so this says nothing about pruning, hooks or finalizers: the application
controller is left out because its metrics listener cannot be bound to loopback.
"""
import argparse
import contextlib
import copy
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Object = dict[str, Any]
IN_CLUSTER = "https://kubernetes.default.svc"
ONLINE_GENERATORS = ('"scmProvider"', '"pullRequest"', '"plugin"', '"clusterDecisionResource"')
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def kubectl(*arguments: str, objects: list[Object] | None = None) -> None:
    text = yaml.safe_dump_all(objects) if objects else None
    subprocess.run(["kubectl", *arguments], input=text, text=True, check=True, stdout=subprocess.DEVNULL)


def named(api: str, kind: str, name: str, **rest: Any) -> Object:
    metadata = {"name": name, "namespace": "argocd", "labels": {"app.kubernetes.io/part-of": "argocd"}}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **rest}


def ensure_throw_away_cluster() -> None:
    """It writes to the cluster, so it must not fall back on the user's own."""
    current = subprocess.run(["kubectl", "config", "current-context"], capture_output=True, text=True, check=False)
    if not os.environ.get("KUBECONFIG") or current.stdout.strip() != "scratch":
        raise SystemExit("argo-reference.py must run under .ci/with-cluster")


def prepare_cluster() -> None:
    """An earlier run may have prepared the same cluster, and left objects in it."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    definitions = [
        named("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{kind.lower()}s.argoproj.io", spec={
            "group": "argoproj.io", "scope": "Namespaced", "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
        })
        for kind in ("Application", "ApplicationSet", "AppProject")
    ]
    kubectl("apply", "-f", "-", objects=[named("v1", "Namespace", "argocd"), *definitions])
    kubectl("wait", "--for=condition=Established", "crd", "--all")
    kubectl("config", "set-context", "--current", "--namespace", "argocd")
    kubectl("delete", "applications,secrets", "--all")
    project = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}
    kubectl("apply", "-f", "-", objects=[
        named("v1", "ConfigMap", "argocd-cm"),
        named("v1", "ConfigMap", "argocd-rbac-cm"),
        named("v1", "Secret", "argocd-secret"),
        named("argoproj.io/v1alpha1", "AppProject", "default", spec=project),
    ])


def call(url: str, body: Object | None = None) -> Object:
    data = None if body is None else json.dumps(body).encode()
    try:
        request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
        answer: Object = json.load(HTTP.open(request, timeout=90))
    except urllib.error.HTTPError as refusal:
        answer = {"error": json.load(refusal)["message"]}
    return answer


@contextlib.contextmanager
def argo(scratch: Path) -> Iterator[str]:
    """Run Redis, the repo server and the API server; yield the API's address."""
    held = [socket.create_server(("127.0.0.1", 0)) for _ in range(5)]
    redis, repo, repo_metrics, api, api_metrics = (str(s.getsockname()[1]) for s in held)
    for listener in held:
        listener.close()
    common = ["--address", "127.0.0.1", "--metrics-address", "127.0.0.1", "--redis", f"127.0.0.1:{redis}"]
    commands = {
        "redis": ["redis-server", "--bind", "127.0.0.1", "--port", redis, "--save", ""],
        "argocd-repo-server": ["argocd", *common, "--port", repo, "--metrics-port", repo_metrics, "--disable-tls"],
        "argocd-server": ["argocd", *common, "--port", api, "--metrics-port", api_metrics, "--insecure",
                          "--disable-auth", "--repo-server", f"127.0.0.1:{repo}", "--repo-server-plaintext",
                          "--dex-server", "127.0.0.1:1", "--appset-enable-scm-providers=false"],
    }
    env = {**os.environ, "TMPDIR": str(scratch), "ARGOCD_FAKE_IN_CLUSTER": "true", "ARGOCD_GPG_ENABLED": "false"}
    with contextlib.ExitStack() as stack:
        log = stack.enter_context((scratch / "log").open("w"))
        for name, command in commands.items():
            server = subprocess.Popen(command, env={**env, "ARGOCD_BINARY_NAME": name}, stdout=log, stderr=log)
            stack.callback(server.wait)
            stack.callback(server.kill)
        for _ in range(180):
            with contextlib.suppress(OSError):
                HTTP.open(f"http://127.0.0.1:{api}/healthz", timeout=2)
                break
            time.sleep(0.5)
        else:
            raise SystemExit((scratch / "log").read_text()[-2000:])
        yield f"http://127.0.0.1:{api}/api/v1"


def publish(tree: Path, repo: Path, url: str) -> list[Object]:
    """Commit `tree` to `repo`, with `url` pointing at it; return its plain YAML documents."""
    shutil.copytree(tree, repo, ignore=shutil.ignore_patterns(".git"))
    documents: list[Any] = []
    for file in sorted(path for path in repo.rglob("*") if path.suffix in (".yaml", ".yml", ".json")):
        file.write_text(file.read_text().replace(url, repo.as_uri()))
        if "templates" not in file.relative_to(repo).parts:
            with contextlib.suppress(yaml.YAMLError):
                documents += list(yaml.safe_load_all(file.read_text()))
    for command in (["init", "-qb", "main"], ["add", "-Af"], ["commit", "-qm", "tree"]):
        subprocess.run(["git", "-c", "user.name=r", "-c", "user.email=r@example.com", *command], cwd=repo, check=True)
    return [document for document in documents if isinstance(document, dict)]


def manifests(api: str, application: Object, repo: Path) -> Object:
    spec = copy.deepcopy(application["spec"])
    if any(source.get("repoURL") != repo.as_uri() for source in spec.get("sources") or [spec["source"]]):
        return {"error": "not evaluated: another repository"}
    # The API server asks the destination for its version, so it must be the throw-away cluster.
    spec.update(project="default", destination={"server": IN_CLUSTER, "namespace": spec["destination"].get("namespace", "")})
    name = application["metadata"]["name"]
    created, mark = named("argoproj.io/v1alpha1", "Application", name, spec=spec), uuid.uuid4().hex
    created["metadata"]["labels"][f"mark-{mark}"] = ""
    kubectl("create", "-f", "-", objects=[created])
    # The API server answers from a cache, which may still hold an earlier Application of this name.
    for _ in range(200):
        if call(f"{api}/applications?selector=mark-{mark}").get("items"):
            break
        time.sleep(0.05)
    else:
        raise SystemExit(f"Argo CD does not list the Application {name}")
    answer = call(f"{api}/applications/{name}/manifests")
    kubectl("delete", "application", name, "--wait=false")
    return answer if "error" in answer else {"manifests": [json.loads(text) for text in answer.get("manifests") or []]}


def evaluate(api: str, documents: list[Object], repo: Path) -> Iterator[Object]:
    label = "argocd.argoproj.io/secret-type"
    clusters = [d for d in documents if d.get("metadata", {}).get("labels", {}).get(label) == "cluster"]
    if clusters:
        kubectl("create", "-f", "-", objects=clusters)
        time.sleep(1)
    queue, seen = list(documents), set()
    for document in queue:
        spec = json.dumps(document.get("spec"), sort_keys=True, default=str)
        key = (document.get("kind"), document.get("metadata", {}).get("name"), spec)
        if key[0] not in ("Application", "ApplicationSet") or key in seen:
            continue
        seen.add(key)
        generators = json.dumps(document["spec"].get("generators"))
        if key[0] == "Application":
            answer = manifests(api, document, repo)
        elif any(word in generators for word in ONLINE_GENERATORS) or (
            generators.count('"repoURL"') != generators.count(f'"repoURL": "{repo.as_uri()}"')
        ):
            answer = {"error": "not evaluated: the generator asks another host"}
        else:
            answer = call(f"{api}/applicationsets/generate", {"applicationSet": document})
        queue += [{**child, "kind": "Application"} for child in answer.get("applications") or []]
        queue += answer.get("manifests", [])
        yield {"kind": key[0], "name": key[1], "destination": document["spec"].get("destination"), **answer}
    if clusters:
        kubectl("delete", "-f", "-", objects=clusters)


def permissions(api: str, documents: list[Object]) -> Iterator[Object]:
    """Whether each Application's project lets it be created. Without `validate`, no source or cluster is asked."""
    kubectl("apply", "-f", "-", objects=[d for d in documents if d["kind"] in ("AppProject", "Secret")])
    time.sleep(2)
    for application in (d for d in documents if d["kind"] == "Application"):
        answer = call(f"{api}/applications?validate=false", application)
        yield {"kind": "Application", "name": application["metadata"]["name"], "error": answer.get("error")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", default="https://git.example.com/acme/platform.git")
    parser.add_argument("--permissions", action="store_true", help="say only what AppProjects refuse")
    parser.add_argument("trees", nargs="+", type=Path)
    options = parser.parse_args()
    ensure_throw_away_cluster()
    prepare_cluster()
    with tempfile.TemporaryDirectory() as scratch, argo(Path(scratch)) as api:
        for number, tree in enumerate(options.trees):
            repo = Path(scratch) / f"tree{number}.git"
            documents = publish(tree, repo, options.url)
            answers = list(permissions(api, documents) if options.permissions else evaluate(api, documents, repo))
            print(json.dumps({"tree": str(tree), "answers": answers}).replace(repo.as_uri(), options.url), flush=True)


if __name__ == "__main__":
    main()
