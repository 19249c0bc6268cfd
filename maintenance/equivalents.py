"""Keep stored records valid through a refactoring: ``python -m maintenance.equivalents``.

It runs short cases of each changed part of the code, under an earlier commit and under this tree.
Where they agree, it adds the part's new version to the committed list of equivalents.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from importlib.metadata import version as version_of
from pathlib import Path
from typing import Any

import numpy as np

from bearingdx.data import open_dataset
from bearingdx.experiment import Spec
from bearingdx.experiment.freshness import code, modules
from bearingdx.experiment.freshness.syntax import digest
from bearingdx.settings import book_root, cache_dir
from bearingdx.writing import write_whole
from maintenance.equivalent_cases import cases

RUNNER = Path(__file__).with_name("equivalent_runner.py")
# Equal code agrees exactly. These allow for sums taken in another order, over a few steps.
CURVE_TOLERANCE = 1e-3  # of a loss or another measure
WEIGHT_TOLERANCE = 0.05  # of how far a tensor's weights moved; the median weight must keep to it
LAST_BIT = 2**-23

Versions = dict[str, str]  # by part
Outcome = dict[str, Any]


def present_versions() -> Versions:
    """The version of each part of this tree."""
    return {part: digest(code.digests_of(part)) for part in code.all_parts()}


def unlisted() -> list[str]:
    """The parts whose present version the list lacks."""
    return [
        part for part, now in present_versions().items() if (part, now) not in code.equivalents()
    ]


def parts_of(spec: Spec) -> list[str]:
    """The parts that a case runs."""
    return code.parts_of(spec, spec.stand_in or open_dataset(spec.data).simulated)


def ask(tree: Path, request: dict[str, Any]) -> Any:
    """The runner's answer, from the package in a tree."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = {f"BEARINGDX_{name}": folder for name in ("CACHE", "DATA", "STORE")}
        fixed = {"BEARINGDX_DEVICE": "cpu", "BEARINGDX_SCHEDULER": "", "BEARINGDX_OFFLINE": "1"}
        Path(folder, "request").write_text(json.dumps(request))
        environment = os.environ | scratch | fixed | {"PYTHONPATH": str(tree)}
        subprocess.run([sys.executable, RUNNER], cwd=folder, env=environment, check=True)
        return json.loads(Path(folder, "answer").read_text())


def earlier_tree(since: str | None, parts: list[str], folder: Path) -> tuple[Path, Versions]:
    """A copy of the latest commit at which the list held these parts, and its versions."""
    log = ["git", "log", "--format=%H", "--", str(code.EQUIVALENTS)]
    commits = [since] if since else subprocess.check_output(log, cwd=book_root(), text=True).split()
    listed = {part for part, _ in code.equivalents()}
    for number, commit in enumerate(commits):
        archive = subprocess.check_output(["git", "archive", commit, "bearingdx"], cwd=book_root())
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(tree := folder / str(number), filter="data")
        versions = ask(tree, {"released": code.RELEASED})
        known = {
            part
            for part, then in versions.items()
            if then == code.RELEASED or (part, then) in code.equivalents()
        }
        if listed & {*parts} <= known:
            print(f"Comparing with {commit[:12]}.", flush=True)
            return tree, versions
    sys.exit("No commit was found whose code the list holds. Name one with --since.")


def outcomes(tree: Path, versions: Versions, specs: list[Spec]) -> list[Outcome]:
    """What each case gives under a tree. The same code is never run twice on one machine."""
    libraries = [version_of(name) for name in ("torch", "numpy", "scipy", "scikit-learn")]
    shared = [RUNNER.read_text(), libraries]
    paths = []
    for spec in specs:
        name = digest([shared, spec.to_dict(), [versions[part] for part in parts_of(spec)]], 24)
        paths.append(cache_dir() / "equivalents" / f"{name}.json")
    missing = {path: spec for path, spec in zip(paths, specs, strict=True) if not path.exists()}
    found = {path: json.loads(path.read_text()) for path in paths if path not in missing}
    if missing:
        answers = ask(tree, {"specs": [spec.to_dict() for spec in missing.values()]})
        for path, answer in zip(missing, answers, strict=True):
            found[path] = answer
            if "error" not in answer:
                write_whole(path, json.dumps(answer).encode())
    return [found[path] for path in paths]


def differences(then: Outcome, now: Outcome) -> Iterator[str]:
    """The ways in which two outcomes of a case differ by more than rounding."""
    if "error" in then or "error" in now:
        yield f"it fails: {now.get('error') or then['error']}"
        return
    yield from (name for name, old in then["exact"].items() if now["exact"].get(name) != old)
    for name, old in then["curves"].items():
        new = now["curves"].get(name, ())
        allowed = CURVE_TOLERANCE * max(np.abs(old).max(), 0.1)
        if len(new) != len(old) or not np.abs(np.subtract(new, old)).max() <= allowed:
            yield name
    for name, (initial, old) in then["weights"].items():
        _, new = now["weights"].get(name, ((), ()))
        moved = np.abs(np.subtract(old, initial)).mean()
        allowed = WEIGHT_TOLERANCE * moved + LAST_BIT * np.abs(old)
        if len(new) != len(old) or not np.median(np.abs(np.subtract(new, old)) - allowed) <= 0:
            yield f"the weights {name}"


def disagreeing(specs: list[Spec], tree: Path, then: Versions, now: Versions) -> set[str]:
    """Run some cases under both trees, and name each that differs. Returns the parts in those."""
    pairs = zip(specs, outcomes(tree, then, specs), outcomes(book_root(), now, specs), strict=True)
    blamed: set[str] = set()
    for spec, old, new in pairs:
        if found := list(differences(old, new)):
            print(f"Differs in {', '.join(found[:3])}: {spec}")
            blamed.update(parts_of(spec))
    return blamed


def stale_analyses() -> set[str]:
    """The published analyses that rest on edited modules. Only running one again can renew it."""
    found = set()
    for path in book_root().glob("book/results/analysis_*.json"):
        stored = json.loads(path.read_bytes())["fingerprint"].get("code", {}).get("own", {})
        if any(not modules.exists(m) or modules.parsed(m).digest != stored[m] for m in stored):
            found.add(path.stem.removeprefix("analysis_").partition("-")[0])
    return found


def add(part: str, now: str, same_as: str) -> None:
    """Put this tree's version of a part on the list."""
    row = {"part": part, "version": now, "same_as": same_as, "modules": code.digests_of(part)}
    with code.EQUIVALENTS.open("a") as file:
        file.write(json.dumps(row, separators=(",", ":")) + "\n")
    print(f"{part}: {'a new line; its stored runs are stale' if same_as == now else 'equivalent'}")


def update(since: str | None, changed_on_purpose: list[str]) -> list[str]:
    """Bring the list up to date. Returns the parts that could not be added."""
    now = present_versions()
    parts = unlisted()
    with tempfile.TemporaryDirectory() as folder:
        compared = [part for part in parts if part not in changed_on_purpose]
        tree, then = earlier_tree(since, compared, Path(folder)) if compared else (Path(), {})
        anew = [part for part in parts if part in changed_on_purpose or part not in then]
        # A case cannot speak for one part where another of its parts is meant to differ.
        comparable = {
            part
            for part in then.keys() & now.keys()
            if part not in anew
            and (part in parts or code.line_of(part, then[part]) == code.line_of(part, now[part]))
        }
        specs = [spec for spec in cases() if {*parts_of(spec)} <= comparable]
        specs = [spec for spec in specs if {*parts_of(spec)} & {*parts}]
        print(f"Changed: {', '.join(parts)}. Running {len(specs)} cases.", flush=True)
        tried = {part for spec in specs for part in parts_of(spec)}
        agreed = tried - disagreeing(specs, tree, then, now)
    for part in parts:
        if part in anew:
            add(part, now[part], now[part])
        elif part in agreed:
            add(part, now[part], code.line_of(part, then[part]))
    return [part for part in parts if part not in {*anew, *agreed}]


def main() -> None:
    """The command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--since", metavar="COMMIT", help="default: the list's last change")
    parser.add_argument(
        "--changed",
        metavar="PART",
        action="append",
        default=[],
        choices=code.all_parts(),
        help='a part whose results are meant to change, such as "model wdcnn"; may be repeated',
    )
    arguments = parser.parse_args()
    refused = update(arguments.since, arguments.changed) if unlisted() else []
    if stale := sorted(stale_analyses()):
        print(f"Run the chapters of these analyses again, to store them anew: {', '.join(stale)}.")
    if refused:
        sys.exit(
            f"Not shown to be equivalent: {', '.join(refused)}. Mend the code; or, if results are "
            "meant to change, name the part with --changed, and train its published runs again."
        )
    print("The list is up to date.")


if __name__ == "__main__":
    main()
