#!/usr/bin/env python3
"""The steps of a release that need no forge. docs/releasing.md tells the whole of it."""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# maturin puts the files named NOTICE* in a wheel.
NOTICES = ROOT / "NOTICE-third-party.txt"
RECORD = Path(".github/action/release.txt")
PROGRAM = "patchlint.exe" if sys.platform == "win32" else "patchlint"
VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]["version"]
DATA_NOTICE = """
================================================================================
patchlint also holds the names, types and bounds of the fields of Kubernetes (Apache-2.0), and of these projects' CRDs:

"""


def write_notices() -> None:
    """Lists the crates with cargo-about, and the catalogue's projects from their table in the manual."""
    folder = ROOT / ".ci/notices"
    subprocess.run(["cargo", "fetch", "--locked"], cwd=ROOT, check=True)
    about = ["cargo", "about", "generate", "--frozen", "--fail", "--config", str(folder / "about.toml")]
    subprocess.run([*about, "--output-file", str(NOTICES), str(folder / "template.hbs")], cwd=ROOT, check=True)

    manual = (ROOT / "docs/schemas.md").read_text(encoding="utf-8")
    projects = re.findall(r"^\| \[.*\]\((https://.*)\) \| .* \| (.*) \|$", manual, re.MULTILINE)
    if not projects:
        sys.exit("docs/schemas.md has no table of the catalogue's projects")
    with NOTICES.open("a", encoding="utf-8") as notices:
        notices.write(DATA_NOTICE)
        for address, licence in projects:
            notices.write(f"{address} ({licence})\n")


def run_demo(program: Path) -> None:
    """Checks a copy of the demo, so that nothing of the checkout can help the program."""
    version = subprocess.check_output([program, "--version"], text=True).strip()
    if version != f"patchlint {VERSION}":
        sys.exit(f"{program} is {version}, not {VERSION}")
    with tempfile.TemporaryDirectory() as demo:
        shutil.copytree(ROOT / "testdata/demo", demo, dirs_exist_ok=True)
        check = subprocess.run([str(program), "check", "--format=json"], cwd=demo, stdout=subprocess.PIPE, check=False)
    if check.returncode != 1:
        sys.exit(f"the demo has errors, but {program} ended with status {check.returncode}")
    report = json.loads(check.stdout)
    rules = {finding["rule"] for finding in report["findings"]}
    if not {"conflicting-patches", "delete-clash", "invalid-resource"} <= rules or not report["changes"]:
        sys.exit(f"{program} missed a finding or the changes of the demo:\n{json.dumps(report, indent=2)}")
    print(f"{program} checks the demo: {len(report['findings'])} findings, {len(report['changes'])} changes")


def pack(program: Path, licences: list[Path], platform: str, out: Path) -> None:
    """Writes the archive that the Action asks for, and runs the demo with what it holds."""
    out.mkdir(parents=True, exist_ok=True)
    archive = out / f"patchlint-{platform}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as packed:
        for file in [program, *licences]:
            packed.add(file, file.name)
    with tempfile.TemporaryDirectory() as unpacked:
        shutil.unpack_archive(archive, unpacked)
        run_demo(Path(unpacked) / PROGRAM)


def build(licences: list[Path], platform: str, out: Path, maturin_arguments: list[str]) -> None:
    """Writes a wheel, runs the demo with what it installs, and packs the same binary as an archive."""
    with tempfile.TemporaryDirectory() as scratch:
        built, environment = Path(scratch) / "built", Path(scratch) / "environment"
        subprocess.run(["maturin", "build", "--out", str(built), *maturin_arguments], cwd=ROOT, check=True)
        [wheel] = built.glob("*.whl")
        venv.create(environment, with_pip=True)
        scripts = Path(sysconfig.get_path("scripts", "venv", {"base": str(environment)}))
        subprocess.run([scripts / "python", "-m", "pip", "install", "--quiet", "--no-index", wheel], check=True)
        run_demo(scripts / PROGRAM)
        for licence in licences:
            if not any(environment.rglob(f"patchlint-*.dist-info/licenses/{licence.name}")):
                sys.exit(f"{wheel.name} lacks {licence.name}")
        pack(scripts / PROGRAM, licences, platform, out)
        shutil.copy(wheel, out)


def record(home: str, archives: Path, source: Path) -> None:
    """Tells the Action in `source` where its release is, and what each archive must be."""
    script = "source .github/action/common.sh && sources_digest"
    sources = subprocess.check_output(["bash", "-euo", "pipefail", "-c", script], cwd=source, text=True).strip()
    lines = [f"home {home}", f"tag v{VERSION}", f"sources {sources}"]
    found = sorted(archives.glob("patchlint-*.tar.gz"))
    if not found:
        sys.exit(f"{archives} has no archive")
    for archive in found:
        lines.append(f"{archive.name} {hashlib.sha256(archive.read_bytes()).hexdigest()}")
    (source / RECORD).write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("notices", help=f"write {NOTICES.name}; needs cargo-about")
    building = commands.add_parser("build", help="build a wheel and an archive, and run the demo with each; needs maturin")
    building.add_argument("--out", type=Path, default=ROOT / "dist")
    building.add_argument("--without-notices", action="store_true", help="for a build that is not published")
    building.add_argument("platform", help="the runner's RUNNER_OS and RUNNER_ARCH, such as Linux-X64")
    building.add_argument("maturin", nargs=argparse.REMAINDER, help="arguments for `maturin build`")
    recording = commands.add_parser("record", help=f"write {RECORD}")
    recording.add_argument("home", help="the address of the repository that will have the release")
    recording.add_argument("archives", type=Path, help="the folder with the archives")
    options = parser.parse_args()

    if options.command == "notices":
        write_notices()
    elif options.command == "record":
        record(options.home, options.archives, ROOT)
    elif options.without_notices:
        build([ROOT / "LICENSE"], options.platform, options.out, options.maturin)
    else:
        build([ROOT / "LICENSE", NOTICES], options.platform, options.out, options.maturin)


if __name__ == "__main__":
    main()
