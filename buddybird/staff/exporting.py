"""Labelled clips as one archive."""

from tempfile import TemporaryFile
from typing import IO
from zipfile import ZipFile

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.common.spreadsheets import write_rows
from buddybird.households.models import Clip, Household, User
from buddybird.review.listening import log_listen
from evaluation.datasets.exporting import exported_files
from evaluation.datasets.freezing import labelled_items, left_out


def archive_of(*, clips: QuerySet[Clip], user: User) -> IO[bytes]:
    """A manifest with its audio. Whoever takes it can hear all of it, so each recording is logged as a listen."""
    items = labelled_items(clips, Household.objects.filter(id__in=clips.values("household")))
    if not any(isinstance(item.recording, Clip) for item in items):
        raise Refusal("nothing_to_export", _("None of these clips is both labelled and open to research."))
    archive = TemporaryFile()  # noqa: SIM115, the response closes it.
    with ZipFile(archive, "w") as writer:
        for name, content in exported_files(items):
            writer.writestr(name, content)
        if missing := [(str(clip.id), reason) for reason, rows in left_out(clips).items() for clip in rows]:
            writer.writestr("left-out.csv", write_rows([("clip", "reason"), *missing]).encode("utf-8-sig"))
    for item in items:
        log_listen(user=user, recording=item.recording, in_part=False)
    archive.seek(0)
    return archive
