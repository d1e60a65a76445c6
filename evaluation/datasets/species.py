"""A dataset's species, by any of their names."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.common.spelling import word_key
from buddybird.households.species import listed_species, species_name
from evaluation.models import Dataset


def species_named(dataset: Dataset, names: Iterable[str]) -> list[str]:
    """As the dataset spells them. A name may also be a listed species' code, or its English or Korean name."""
    stored = {*dataset.items.order_by().values_list("species", flat=True).distinct()}
    stored = (stored | {*dataset.recordings.values_list("species", flat=True)}) - {""}
    wanted = set(map(_key, names))
    if wanted - set(map(_key, stored)):
        shown = sorted({species_name(listed_species(species)) for species in stored})
        raise Refusal("unknown_species", _("The dataset's species are: %s.") % (", ".join(shown) or "–"))
    return sorted(species for species in stored if _key(species) in wanted)


def _key(species: str) -> str:
    return word_key(listed_species(species))
