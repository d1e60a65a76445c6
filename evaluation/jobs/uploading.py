"""A zip file that the dashboard takes in pieces, each within a request's limit, and the job that imports it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

import numpy as np
from django.core.files import File
from django.db import IntegrityError, transaction
from django.db.models import Sum
from django.utils.translation import gettext

from buddybird.common.outages import using_storage
from buddybird.common.refusal import Refusal
from buddybird.fitting.examples import Progress
from buddybird.fitting.fitted import Arrays
from buddybird.households.models import User
from buddybird.manifests import MOST_ROWS_NAMED
from evaluation.jobs.queue import start_job
from evaluation.jobs.work import Step, Work
from evaluation.models import ArchivePiece, Job
from evaluation.study.report import Report, note
from evaluation.study.report import phrase as _

MAX_ARCHIVE_BYTES = 10 * 10**9
PIECE_BYTES = 16 * 10**6


def receive_piece(*, upload: UUID, piece: File, offset: int, total: int, name: str, by: User) -> Job | None:
    """The import's job, once all `total` bytes are here. A piece that is sent twice counts once."""
    if started := _job_of(upload):
        return started
    pieces = ArchivePiece.objects.filter(upload=upload)
    if total > MAX_ARCHIVE_BYTES:
        raise Refusal("too_large", gettext("The file is too large: the limit is %d GB.") % (MAX_ARCHIVE_BYTES // 10**9))
    if offset == 0 and piece.read(2) != b"PK":
        raise Refusal("not_zip", gettext("This is not a zip file. Zip the folder of recordings and labels."))
    if pieces.filter(offset__lt=offset).aggregate(size=Sum("size", default=0))["size"] != offset:
        raise Refusal("lost_piece", gettext("A part of the file did not arrive. Upload it again."))
    row = ArchivePiece(upload=upload, offset=offset, size=piece.size)
    with using_storage():
        row.content.save("", piece, save=False)
    try:
        with transaction.atomic():
            row.save()
            if offset + piece.size >= total:
                file = re.sub(r"[^\w .-]", "_", Path(piece.name or "").stem)[:60]
                params = {"upload": str(upload), "size": offset + piece.size, "file": f"{file}.zip"}
                return start_job(kind="import", title=name or file, params=params, by=by)
    except IntegrityError:
        with using_storage():
            row.content.delete(save=False)
    return _job_of(upload)


def _job_of(upload: UUID) -> Job | None:
    return Job.objects.filter(kind="import", params__upload=str(upload)).first()


class ImportWork(Work):
    def plan(self) -> Iterator[Step]:
        yield Step(1, "take_in", 1)

    def take_in(self, progress: Progress) -> Arrays:
        from evaluation.datasets.archives import sides_of, unpacked
        from evaluation.datasets.importing import import_manifests

        with TemporaryDirectory(prefix="buddybird-upload-") as scratch:
            archive = self._joined(Path(scratch, self.params["file"]), progress)
            with unpacked(archive, lambda _done, total: progress(0, total)) as root:
                archive.unlink()

                def as_uploaded(message: object) -> str:
                    return str(message).replace(f"{root}/", "").replace(str(root), archive.name)

                try:
                    options = {"name": self.job.title, "by": self.job.created_by, "within": root, "progress": progress}
                    done = import_manifests(*sides_of(root), **options)  # type: ignore[arg-type]
                except ValueError as error:
                    raise ValueError(as_uploaded(error)) from error
                bad = [as_uploaded(row) for row in done.bad[:MOST_ROWS_NAMED]]
        if not done.dataset:
            raise ValueError("\n".join(["Nothing in it could be imported.", *bad]))
        outcome = {"dataset": done.dataset.pk, "added": done.added, "known": done.known, "left_out": len(done.bad)}
        packed = json.dumps(outcome | {"bad": bad, "notes": done.notes[:MOST_ROWS_NAMED]}).encode()
        return {"outcome": np.frombuffer(packed, np.uint8)}

    def report(self, progress: Progress) -> Report:
        outcome = json.loads(self.outputs("take_in")["outcome"].tobytes())
        self.job.findings["dataset"] = outcome["dataset"]
        ArchivePiece.objects.filter(upload=self.params["upload"]).delete()
        counts = {name: outcome[name] for name in ("added", "known")}
        report = [
            note(_("Clips and references added: %(added)s. Already here: %(known)s.", **counts), *outcome["notes"])
        ]
        if outcome["bad"]:
            title = _("Bad rows left out: %(count)s. Mend them and upload again.", count=outcome["left_out"])
            report.append(note(*outcome["bad"], title=title))
        return report

    def _joined(self, path: Path, progress: Progress) -> Path:
        with path.open("wb") as archive:
            for piece in ArchivePiece.objects.filter(upload=self.params["upload"]):
                progress(0, 1)
                with using_storage():
                    stored = piece.content.storage.open(piece.content.name or "")
                with stored:
                    archive.writelines(stored.chunks())
        if path.stat().st_size != self.params["size"]:
            raise ValueError("The uploaded file is no longer kept. Upload it again.")
        return path
