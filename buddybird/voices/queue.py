"""Which speech is made next."""

from buddybird.common.leases import Status
from buddybird.voices.models import Prompt, ReferenceOrder


class SpeechTurns:
    """Takes one piece of work from each waiting household in turn, so that many words delay only their own."""

    def __init__(self) -> None:
        self._last_served = ""

    def next(self) -> Prompt | ReferenceOrder | None:
        """Of a household's work, prompts come first: someone is waiting to hear them."""
        queues = Prompt.objects.filter(status=Status.QUEUED), ReferenceOrder.objects.filter(status=Status.QUEUED)
        waiting = {each for queue in queues for each in queue.values_list("word__household", flat=True).distinct()}
        for household in sorted(waiting, key=lambda each: (str(each) <= self._last_served, str(each))):
            for queue in queues:
                if work := queue.filter(word__household=household).order_by("created_at").first():
                    self._last_served = str(household)
                    return work
        return None
