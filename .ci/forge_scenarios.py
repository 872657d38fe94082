"""Pull requests on a real Gitea, checked by the README's workflow. .ci/end-to-end runs this with the binary to test."""

import json
import platform
import re
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

import gitea
import release
from gitea import Job, Repository, Runner

WORKFLOW_FILE = ".github/workflows/patchlint.yaml"
README = (release.ROOT / "README.md").read_text()
[WORKFLOW] = re.findall(r"```yaml\n(on: pull_request\n.*?)```", README, re.DOTALL)
TYPO = "imagePullPolcy"
CHECKOUT = """
git init --quiet
git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
git fetch --quiet --depth=1 origin "$GITHUB_SHA"
git checkout --quiet FETCH_HEAD
"""


def app(name: str, tag: int = 1, policy_key: str = "imagePullPolicy") -> dict[str, str]:
    deployment = f"""\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  selector:
    matchLabels: {{app: {name}}}
  template:
    metadata:
      labels: {{app: {name}}}
    spec:
      containers:
        - name: {name}
          image: {name}:{tag}
          {policy_key}: Always
"""
    return {f"apps/{name}/kustomization.yaml": "resources: [app.yaml]\n", f"apps/{name}/app.yaml": deployment}


def stand_in(folder: Path, script: str) -> None:
    folder.mkdir(parents=True)
    steps = [{"shell": "bash", "run": script}]
    (folder / "action.yml").write_text(json.dumps({"name": folder.name, "runs": {"using": "composite", "steps": steps}}))


def released_action(scratch: Path, program: Path) -> tuple[Path, Repository]:
    """Does what the release workflow does. The home is not the repository that `uses` names, which Gitea lacks."""
    action, dist = scratch / "action", scratch / "dist"
    release.pack(program, [], "Linux-ARM64" if platform.machine() == "aarch64" else "Linux-X64", dist)
    shutil.copytree(release.ROOT / ".github/action", action / ".github/action")
    # act copies the whole folder for each step, so one file stands for the sources.
    (action / "src").mkdir()
    for name in "action.yml", "Cargo.toml", "Cargo.lock", "src/main.rs":
        shutil.copy(release.ROOT / name, action / name)
    home = Repository(scratch / "home", {"README.md": "The releases.\n"})
    release.record(f"{gitea.URL}/{home.name}", dist, action)
    published = home.api("POST", "releases", {"tag_name": f"v{release.VERSION}"})
    for archive in dist.glob("*.tar.gz"):
        home.api("POST", f"releases/{published['id']}/assets?name={archive.name}", archive.read_bytes())
    return action, home


def actions(scratch: Path, patchlint: Path) -> dict[str, Path]:
    """The folder for each `uses`. A further nested action would be missing, and fail every job."""
    stand_in(scratch / "checkout", CHECKOUT)
    stand_in(scratch / "cache/restore", "true")
    stand_in(scratch / "cache/save", "true")
    checkout, own = re.findall(r"uses: (\S+)", WORKFLOW)
    [cache] = set(re.findall(r"uses: actions/cache/\w+@(\w+)", (patchlint / "action.yml").read_text()))
    return {checkout: scratch / "checkout", own: patchlint, f"actions/cache@{cache}": scratch / "cache"}


def comments(repository: Repository, number: int) -> list[str]:
    return [comment["body"] for comment in repository.api("GET", f"issues/{number}/comments")]


def only_comment(repository: Repository, number: int, job: Job) -> str:
    bodies = comments(repository, number)
    assert len(bodies) == 1, f"{bodies}\n{job.log}"
    return bodies[0]


def opened_links(comment: str) -> list[str]:
    links = sorted(set(re.findall(rf"\]\(({re.escape(gitea.URL)}/[^)#]+)", comment)))
    return [gitea.HTTP.open(link).read().decode() for link in links]


def a_failure_its_fix_and_status_2(scratch: Path, runner: Runner) -> None:
    workflow = WORKFLOW + "        id: check\n      - if: always()\n        run: echo 'routine is ${{ steps.check.outputs.routine }}.'\n"
    repository = Repository(scratch / "shop", {**app("web"), WORKFLOW_FILE: workflow})
    number = repository.open_pull_request("typo", app("web", 2, TYPO))
    job = runner.run_next_job()
    comment = only_comment(repository, number, job)
    assert not job.passed and "::error file=apps/web/app.yaml,line=15" in job.log, job.log
    assert "❌" in comment and TYPO in comment, comment
    assert "routine is false." in job.log, job.log
    assert any(TYPO in page for page in opened_links(comment)), comment

    repository.push({name: text.replace("Always", "IfNotPresent") for name, text in app("web").items()})
    job = runner.run_next_job()
    comment = only_comment(repository, number, job)
    assert job.passed and "routine is true." in job.log, job.log
    assert "✅" in comment and "resolved" in comment, comment

    repository.push({".patchlint.yaml": "exlude: [docs]\n"})
    job = runner.run_next_job()
    comment = only_comment(repository, number, job)
    assert not job.passed and "exit status 2" in job.log and re.search("::error.*exlude", job.log), job.log
    assert "routine is false." in job.log, job.log
    assert "✅" not in comment and "exlude" in comment, comment
    assert opened_links(comment), f"no link leads to the run:\n{comment}"


def a_chart_and_a_remote_base(scratch: Path, runner: Runner) -> None:
    bases = Repository(scratch / "bases", app("proxy"))
    overlay = f"resources: ['{gitea.URL}/{bases.name}.git//apps/proxy?ref=main']\nhelmCharts: [{{name: web}}]\n"
    files = {
        "site/kustomization.yaml": overlay,
        "site/charts/web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}\n",
        "site/charts/web/values.yaml": "{}\n",
        "site/charts/web/templates/app.yaml": app("web")["apps/web/app.yaml"],
    }
    repository = Repository(scratch / "site", {**files, WORKFLOW_FILE: WORKFLOW})
    images = "images: [{name: proxy, newTag: remote-2}, {name: web, newTag: chart-2}]\n"
    number = repository.open_pull_request("bump", {"site/kustomization.yaml": overlay + images})
    job = runner.run_next_job()
    comment = only_comment(repository, number, job)
    assert job.passed, job.log
    assert "✅" in comment and "proxy:remote-2" in comment and "web:chart-2" in comment, comment


def a_matrix(scratch: Path, runner: Runner) -> None:
    """No job has a `comment-key`, and the one that passes ends last."""
    workflow = WORKFLOW.replace("    steps:\n", "    strategy: {matrix: {app: [api, web]}}\n    steps:\n")
    workflow += "          paths: apps/${{ matrix.app }}\n"
    repository = Repository(scratch / "fleet", {**app("api"), **app("web"), WORKFLOW_FILE: workflow})
    number = repository.open_pull_request("both", {**app("api", 2, TYPO), **app("web", 2)})
    failing, passing = runner.run_next_job(), runner.run_next_job()
    assert not failing.passed and passing.passed, failing.log + passing.log
    told = "\n".join(comments(repository, number))
    assert "❌" in told and TYPO in told and "web:2" in told and "resolved" not in told, told

    repository.push(app("api", 2))
    jobs = [runner.run_next_job(), runner.run_next_job()]
    assert all(job.passed for job in jobs), jobs
    told = "\n".join(comments(repository, number))
    assert "❌" not in told and "api:2" in told and "web:2" in told, told


def a_suggestion(scratch: Path, runner: Runner) -> None:
    repository = Repository(scratch / "store", {**app("web"), WORKFLOW_FILE: WORKFLOW + "          suggestions: true\n"})
    number = repository.open_pull_request("typo", app("web", 1, TYPO))
    log = runner.run_next_job().log
    # A later run must not repeat it.
    repository.push({"README.md": "The store.\n"})
    log += runner.run_next_job().log
    reviews = repository.api("GET", f"pulls/{number}/reviews")
    assert len(reviews) == 1, f"{reviews}\n{log}"
    [suggestion] = repository.api("GET", f"pulls/{number}/reviews/{reviews[0]['id']}/comments")
    assert (suggestion["path"], suggestion["position"]) == ("apps/web/app.yaml", 15), suggestion
    assert "imagePullPolicy: Always" in suggestion["body"], suggestion


def main() -> None:
    scenarios = [a_failure_its_fix_and_status_2, a_chart_and_a_remote_base, a_matrix, a_suggestion]
    failures = 0
    with tempfile.TemporaryDirectory() as temporary, gitea.serving(Path(temporary) / "gitea"):
        scratch = Path(temporary)
        action, home = released_action(scratch, Path(sys.argv[1]))
        runner = Runner(scratch, actions(scratch, action))
        for scenario in scenarios:
            try:
                scenario(scratch, runner)
                print(f"{scenario.__name__} ... ok", flush=True)
            except AssertionError:
                failures += 1
                print(f"{scenario.__name__} ... FAILED\n{traceback.format_exc()}", flush=True)
        [archive] = home.api("GET", "releases/latest")["assets"]
        if archive["download_count"] == 0:
            sys.exit("no job downloaded the release")
    print(f"{len(scenarios) - failures} passed, {failures} failed")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
