"""From Raven tables to a live model: import, evaluate, fit, save, judge with the saved model, and promote it.

    python benchmarks/whole_way.py ../shared/homes.py ../shared/flock/dev.csv ../shared/flock/test.csv

The data is one five-minute scene of homes.py for each household, with simulated mimics. It fails unless `evaluate`
and the dashboard count what homes.py itself counts in the answers of `judge`. The installation is a scratch one.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from labelled_homes import BUDDYBIRD, Dashboard, labelled_homes, load_homes, save_home, use_scratch_installation
from tabulate import tabulate

COUNTS = ("said", "found", "false", "asked", "idle")
CANDIDATE_COLUMN, LIVE_COLUMN = 1, 2
NAMES = {("match", True): "found", ("match", False): "false", ("maybe", True): "asked", ("maybe", False): "idle"}


@contextmanager
def step(title: str) -> Iterator[None]:
    def cpu() -> float:
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    began = cpu()
    yield
    print(f"{title}: {cpu() - began:.0f} s of CPU", flush=True)


def run(*arguments: object) -> str:
    done = subprocess.run([*BUDDYBIRD, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"buddybird {arguments[0]} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def by_homes(homes: ModuleType, scenes: dict[Path, Any], *options: object) -> Counter:
    tally = Counter()
    for recording, scene in scenes.items():
        answer = run("judge", "--references", recording.with_name("references"), "--json", *options, recording)
        homes.count(tally, scene, json.loads(answer))
    return tally


def by_evaluate(test: Path, *options: object) -> Counter:
    report = run("evaluate", test, "--no-learning-curve", "--events", events := test.with_suffix(".csv"), *options)
    print(report.partition("\n\n")[0])
    with events.open(encoding="utf-8-sig") as file:
        kinds = [(row["decision"], row["right"] == "True") for row in csv.DictReader(file)]
    tally = Counter(NAMES.get(kind, "missed") for kind in kinds)
    return tally + Counter(said=tally["found"] + tally["missed"])


def by_dashboard(job: Any, column: int) -> Counter:
    from evaluation.study.report import find_table

    cells = [row[column] for row in find_table(job.report, "events")["rows"]]
    return Counter(said=cells[0]["cases"], found=cells[0]["hits"], false=cells[1]["hits"])


def promote(counted: dict[str, Counter]) -> None:
    """The gate and then the judge. The second comparison's candidate is the saved model as a whole."""
    dashboard = Dashboard()
    from buddybird.registry.loading import deployed_points
    from buddybird.registry.models import ModelVersion
    from evaluation.models import Dataset

    for kind, column, name in (("gate", LIVE_COLUMN, "shipped"), ("judge", CANDIDATE_COLUMN, "fitted")):
        version = ModelVersion.objects.filter(kind=kind).latest("id")
        with step(f"compare and promote the {kind}"):
            job = dashboard.start("compare", dataset=Dataset.objects.get().pk, version=version.pk)
            counted[f"{name}, dashboard"] = by_dashboard(job, column)
            if version != deployed_points()[kind].version:  # With too few clips, a fit keeps the shipped gate.
                dashboard.promote(job, "To show the whole way")
        print("Live:", live := deployed_points()[kind], "| worse on:", job.findings["worse"] or "nothing")
        assert live.version == version


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("homes", type=Path, help="the path of homes.py")
    parser.add_argument("dev", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--households", type=int, help="only the first so many of each side")
    parser.add_argument("--seconds", type=float, default=300, help="of each scene")
    parser.add_argument("--keep", type=Path, help="a new folder, in which the data and the installation stay")
    options = parser.parse_args()
    homes = load_homes(options.homes)
    homes.LONG_SECONDS = options.seconds
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        dev, test, model = folder / "dev", folder / "test", folder / "fitted.buddybird"
        use_scratch_installation(folder / "installation")
        for manifest, side in ((options.dev, dev), (options.test, test)):
            scenes = {}
            for home in labelled_homes(homes, manifest, options.households):
                scene = home.long_scene()
                scenes[save_home(home, [scene], side / home.name)] = scene
        counted = {}
        with step("prepare and import"):
            run("prepare")
            print(run("import", dev, test), end="")
        with step("evaluate"):
            counted["shipped, evaluate"] = by_evaluate(test)
        with step("judge"):
            counted["shipped, homes.py"] = by_homes(homes, scenes)
        with step("evaluate --fit --save"):
            counted["fitted, evaluate"] = by_evaluate(test, "--fit", dev, "--save", model)
        with step("judge --model"):
            counted["fitted, homes.py"] = by_homes(homes, scenes, "--model", model)
        run("register", model)
        promote(counted)
    shown = {name: COUNTS[:3] if "dashboard" in name else COUNTS for name in sorted(counted)}
    print(tabulate([[name, *(counted[name][key] for key in keys)] for name, keys in shown.items()], ["", *COUNTS]))
    for name, keys in shown.items():
        if any(counted[name][key] != counted[f"{name.partition(',')[0]}, homes.py"][key] for key in keys):
            sys.exit(f"The counts of “{name}” are not those of homes.py.")


if __name__ == "__main__":
    main()
