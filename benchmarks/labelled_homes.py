"""What whole_way.py and long_recordings.py share: the scenes of homes.py with Raven tables, and the dashboard's steps.

The dashboard is driven through its own views and job worker, in this process and with no server.
"""

import csv
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

import numpy as np
import soundfile

from buddybird.common.environment import without_installation
from buddybird.common.home import models_dir
from buddybird.corpus.tables import write_raven

BUDDYBIRD = (sys.executable, "-m", "buddybird")
LABELS = {"mimic": "mimic", "human": "person", "reference": "person", "non_speech": "call", "noise": "noise"}


def load_homes(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("homes", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def labelled_homes(homes: ModuleType, manifest: Path, count: int | None) -> list[Any]:
    """Homes whose scenes also have `labels`: the start, end and text of every sound."""

    class LabelledScene(homes.Scene):
        def __init__(self, home: Any) -> None:
            super().__init__(home.rng)
            self.home, self.labels = home, []

        def put(self, sound: np.ndarray, start: float, *args: Any, **kwargs: Any) -> Any:
            row = self.home.loaded_last
            text = row["word"] if row["kind"] == "mimic" and row["word"] in self.home.taught else ""
            text = text or ": ".join(filter(None, [LABELS[row["kind"]], row["word"]]))
            self.labels.append((start, start + homes.seconds(sound), text))
            return super().put(sound, start, *args, **kwargs)

    class LabelledHome(homes.Home):
        def load(self, row: dict[str, str]) -> np.ndarray:
            self.loaded_last = row
            return super().load(row)

        def scene(self) -> LabelledScene:
            return LabelledScene(self)

    with manifest.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    names = sorted({row["household"] for row in rows if row["kind"] == "mimic"})[:count]
    return [LabelledHome(name, rows, manifest.parent, np.random.default_rng([0, n])) for n, name in enumerate(names)]


def save_home(home: Any, scenes: Any, folder: Path, period: float = 0) -> Path:
    """Its references, and its scenes as one recording with a table. Quiet fills each out to `period` seconds."""
    labels = []
    for word in sorted(home.taught):
        for take in range(3):
            home.reference("clean", word, take).write(folder / "references" / word / f"{take}.wav")
    with soundfile.SoundFile(recording := folder / "day.flac", "w", 16_000, 1, "PCM_16") as day:
        for scene in scenes:
            begun = day.frames / day.samplerate
            labels += [(begun + start, begun + end, text, 1.0) for start, end, text in scene.labels]
            scene.write(piece := folder / "scene.wav")
            day.write(soundfile.read(piece, dtype="int16")[0])
            piece.unlink()
            while (left := round((begun + period) * day.samplerate) - day.frames) > 0:
                day.write(home.rng.integers(-4, 5, min(left, 60 * day.samplerate), dtype=np.int16))
    lines = write_raven([(recording, 0, labels)])
    (folder / "day.Table.1.selections.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    species = next((row["species"] for row in home.own("mimic")), "")
    with (folder.parent / "households.csv").open("a", encoding="utf-8", newline="") as file:
        header = [] if file.tell() else [["household", "species", "simulated"]]
        csv.writer(file).writerows([*header, [folder.name, species, "yes"]])
    return recording


def use_scratch_installation(folder: Path) -> None:
    """For this process and its children. Models that are already downloaded or compiled are shared."""
    settings = {"BUDDYBIRD_HOME": str(folder), "BUDDYBIRD_MODELS": str(models_dir())}
    kept = without_installation()
    os.environ.clear()
    os.environ.update(kept, DJANGO_SETTINGS_MODULE="buddybird.settings", **settings)


class Dashboard:
    def __init__(self) -> None:
        import django

        django.setup()
        from django.test import Client

        from buddybird.households.models import User

        self.client = Client(headers={"host": "localhost"})
        self.client.force_login(User.objects.first() or User.objects.create_superuser("researcher@example.com"))

    def upload(self, archive: Path) -> Any:
        from django.core.files.uploadedfile import SimpleUploadedFile

        from evaluation.jobs.uploading import PIECE_BYTES

        form = {"upload": uuid4(), "total": archive.stat().st_size}
        with archive.open("rb") as file:
            for offset in range(0, form["total"], PIECE_BYTES):
                piece = SimpleUploadedFile(archive.name, file.read(PIECE_BYTES))
                self._post("dataset/upload/", form | {"offset": offset, "piece": piece})
        return self._finished()

    def start(self, kind: str, **form: Any) -> Any:
        self._post(f"job/start/{kind}/", form)
        return self._finished()

    def promote(self, job: Any, reason: str) -> Any:
        self._post(f"job/{job.pk}/promote/", {"reason": reason})
        return self._finished()

    def _post(self, page: str, form: dict[str, Any]) -> None:
        from django.contrib.messages import ERROR, get_messages

        response = self.client.post(f"/admin/evaluation/{page}", form)
        refusals = [str(message) for message in get_messages(response.wsgi_request) if message.level == ERROR]
        if response.status_code != 302 or refusals:
            context = getattr(response, "context_data", None) or {}
            sys.exit(f"{page}: {refusals or getattr(context.get('form'), 'errors', response.status_code)}")

    def _finished(self) -> Any:
        from evaluation.jobs.worker import JobWorker
        from evaluation.models import Job

        worker = JobWorker("benchmark")
        while worker.run_chunk():
            pass
        if (job := Job.objects.first()).state != Job.State.DONE:
            sys.exit(f"{job}: {job.error}")
        return job
