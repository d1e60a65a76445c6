"""Time and peak memory on one recording of an hour and one of ten, through the command, Python and the dashboard.

    python benchmarks/long_recordings.py ../shared/homes.py ../shared/flock/test.csv [--hours 1 10] [--only dashboard]

A home's day is mostly quiet: each hour holds one new five-minute scene, with simulated mimics. Each step runs in a
process of its own, on a scratch installation. Its memory is that of its largest process. Linux only.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from labelled_homes import BUDDYBIRD, Dashboard, labelled_homes, load_homes, save_home, use_scratch_installation
from tabulate import tabulate

import buddybird

MYSELF = (sys.executable, __file__, "--step")


def make(folder: Path, homes_py: str, manifest: str, hours: str, period: str, busy: str) -> None:
    homes = load_homes(Path(homes_py))
    homes.LONG_SECONDS = float(busy)
    [home] = labelled_homes(homes, Path(manifest), 1)
    scenes = (home.long_scene() for _ in range(max(1, round(float(hours) * 3600 / float(period)))))
    save_home(home, scenes, folder / "homes/home", float(period))
    shutil.make_archive(str(folder / "homes"), "zip", folder / "homes")


def python_detect(folder: Path) -> None:
    found = buddybird.Detector(folder / "homes/home/references").detect(folder / "homes/home/day.flac")
    found.to_frame()


def python_evaluate(folder: Path) -> None:
    buddybird.evaluate(folder / "homes", learning_curve=False, processes=1).summary()


def dashboard_upload(folder: Path) -> None:
    Dashboard().upload(folder / "homes.zip")


def dashboard_compare(folder: Path) -> None:
    dashboard = Dashboard()
    from buddybird.registry.loading import deployed_points
    from buddybird.registry.models import ThresholdPolicy
    from evaluation.models import Dataset

    chosen = {"version": deployed_points()["judge"].version_id, "policy": ThresholdPolicy.objects.get(name="strict").pk}
    dashboard.start("compare", dataset=Dataset.objects.get().pk, unsplit="on", **chosen)


def steps(folder: Path) -> dict[str, tuple[object, ...]]:
    """In order: the dashboard compares on what it has uploaded."""
    data, home, model = folder / "homes", folder / "homes/home", folder / "fitted.buddybird"
    evaluate = (*BUDDYBIRD, "evaluate", data, "--no-learning-curve", "--processes", 1)
    judge = (*BUDDYBIRD, "judge", "--references", home / "references", "--format", "raven", home / "day.flac")
    return {
        "command: judge": judge,
        "command: evaluate": evaluate,
        "saved model: fit": (*evaluate, "--fit", data, "--save", model),
        "saved model: use": (*judge, "--model", model),
        "command: import": (*BUDDYBIRD, "import", data),
        "Python: detect": (*MYSELF, "python_detect", folder),
        "Python: evaluate": (*MYSELF, "python_evaluate", folder),
        "dashboard: upload and import": (*MYSELF, "dashboard_upload", folder),
        "dashboard: compare with live": (*MYSELF, "dashboard_compare", folder),
    }


def measured(*command: object) -> str:
    began = time.monotonic()
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read()[-3000:]}")
    cpu, wall = usage.ru_utime + usage.ru_stime, time.monotonic() - began
    return f"{cpu:.0f} s CPU, {wall:.0f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("homes", type=Path, help="the path of homes.py")
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--period", type=float, default=3600, help="seconds from one scene's start to the next")
    parser.add_argument("--busy", type=float, default=300, help="seconds that a scene lasts")
    parser.add_argument("--only", nargs="+", default=[""], help="the steps whose names hold one of these")
    options = parser.parse_args()
    results: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        use_scratch_installation(installation := Path(scratch, "installation"))
        measured(*BUDDYBIRD, "prepare")
        empty = shutil.copytree(installation, Path(scratch, "empty"))
        for hours in options.hours:
            folder = Path(scratch, "data")
            measured(*MYSELF, "make", folder, options.homes, options.manifest, hours, options.period, options.busy)
            for name, command in steps(folder).items():
                if any(part in name for part in options.only):
                    if "import" in name:  # Or it would find the recording already there.
                        shutil.rmtree(installation)
                        shutil.copytree(empty, installation)
                    results.setdefault(name, []).append(measured(*command))
                    print(f"{hours:g} h, {name}: {results[name][-1]}", file=sys.stderr)
            shutil.rmtree(folder)
    print(tabulate([[name, *each] for name, each in results.items()], [f"{hours:g} h" for hours in options.hours]))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--step"]:
        globals()[sys.argv[2]](Path(sys.argv[3]), *sys.argv[4:])
    else:
        main()
