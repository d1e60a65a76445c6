"""An owner deletes a word, a bird or the household while the phone is uploading to it."""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from buddybird.ops.drill.phones import Phone
from buddybird.ops.drill.servers import wait_for
from buddybird.practice import QUIET_CLIP
from buddybird.practice.demo import demo_references

ROUNDS = 3
SENDERS = 3
PAUSE_SECONDS = 0.02


def delete_during_uploads(url: str) -> Counter[int]:
    """How many uploads got each status. The households are gone afterwards."""
    statuses: Counter[int] = Counter()
    text, (reference, *_) = next(iter(demo_references().items()))
    for number in range(ROUNDS):
        phone = Phone(url, f"racer-{number}")
        word = phone.call("POST", "words/", json={"text": text})["id"]
        other_bird = phone.call("POST", "birds/", json={"name": "Other", "species": "budgerigar"})["id"]
        clip = partial(phone.status_of, "POST", "clips/", files={"audio": QUIET_CLIP.read_bytes()})
        teach = partial(phone.status_of, "POST", f"words/{word}/references/", files={"audio": reference.read_bytes()})
        statuses += _race(
            [teach, *[partial(clip, data={"bird": phone.bird, "word": word})] * SENDERS],
            partial(phone.call, "DELETE", f"words/{word}/"),
        )
        statuses += _race(
            [partial(clip, data={"bird": phone.bird})] * SENDERS, partial(phone.call, "DELETE", f"birds/{phone.bird}/")
        )
        statuses += _race(
            [partial(clip, data={"bird": other_bird})] * SENDERS,
            partial(phone.call, "POST", "account/delete/", json={"password": phone.password}),
        )
        statuses[500] += phone.server_errors  # Those of the deletions, which were repeated.
    return +statuses


def _race(uploads: list[Callable[[], int]], delete: Callable[[], object]) -> Counter[int]:
    """Each upload is sent over and over, from before the deletion until after it."""
    statuses: list[int] = []
    deleted = threading.Event()

    def repeat(upload: Callable[[], int]) -> None:
        while not deleted.wait(PAUSE_SECONDS):
            statuses.append(upload())

    with ThreadPoolExecutor(len(uploads)) as senders:
        sending = [senders.submit(repeat, upload) for upload in uploads]
        try:
            wait_for(lambda: 201 in statuses, "a first upload", pause=0.01)
            delete()
        finally:
            deleted.set()
        for sender in sending:
            sender.result()
    return Counter(statuses)
