"""A stranger's recording serves a word only if it sounds like references that the borrower can trust.

Those are the word's synthetic references and staff's presets. A word with neither borrows nothing.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from uuid import UUID

from buddybird.audio.decode import Samples
from buddybird.common.refusal import Refusal
from buddybird.engine.takes import sound_alike
from buddybird.enrolment.takes import Take, readable_samples
from buddybird.households.locks import lock_household
from buddybird.households.models import Loan, Reference, Word

COMPARED_WITH = 3


@dataclass(frozen=True)
class SharedTake:
    word_id: UUID
    take: Take
    trusted: tuple[Take, ...]

    @property
    def digest(self) -> str:
        """It changes with either side, so no answer outlives the audio that it was about."""
        return hashlib.sha256(repr([str(take) for take in (self.take, *self.trusted)]).encode()).hexdigest()


def answers_to(offers: Sequence[SharedTake]) -> dict[SharedTake, bool]:
    """Whether each agrees with its word, for those that have been compared."""
    loans = Loan.objects.filter(word__in={offer.word_id for offer in offers})
    agrees = {(loan.word_id, loan.digest): loan.agrees for loan in loans}
    return {offer: agrees[key] for offer in offers if (key := (offer.word_id, offer.digest)) in agrees}


def compare(offers: Sequence[SharedTake], household_id: UUID) -> None:
    """An offer agrees if it sounds like most of those that it is compared with. It runs a model, so hold no lock."""

    @cache
    def audio(take: Take) -> Samples | None:
        reference = Reference.objects.filter(id=take.reference_id).first()
        samples = readable_samples(reference) if reference else None
        return None if samples is None else take.cut(samples)

    def agrees(offer: SharedTake) -> bool:
        if (lent := audio(offer.take)) is None:
            return False
        trusted = [audio(take) for take in offer.trusted[:COMPARED_WITH]]
        return sum(each is not None and sound_alike(lent, each) for each in trusted) > len(trusted) / 2

    loans = [Loan(word_id=offer.word_id, digest=offer.digest, agrees=agrees(offer)) for offer in offers]
    with suppress(Refusal), lock_household(household_id):
        taught = set(Word.objects.filter(household=household_id).values_list("id", flat=True))
        Loan.objects.bulk_create([loan for loan in loans if loan.word_id in taught], ignore_conflicts=True)
