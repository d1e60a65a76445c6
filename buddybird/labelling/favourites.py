from buddybird.households.locks import Gone
from buddybird.households.models import Favourite, Mimic
from buddybird.pipeline.publish import publishing


def set_favourite(*, match: Mimic, favourite: bool) -> None:
    """A favourite stays a match whatever a later judge says, and so its audio never expires."""
    with publishing(match.clip):
        if not (shown := Mimic.objects.filter(uid=match.uid).values("word_text", "score", "start", "end").first()):
            raise Gone(match)
        if favourite:
            Favourite.objects.get_or_create(id=match.uid, clip=match.clip, defaults=shown)
        else:
            Favourite.objects.filter(id=match.uid).delete()
    match.favourite = favourite
