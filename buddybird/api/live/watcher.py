"""One task, one thread and one database connection for all of a process's streams, and none while it has no stream.

It asks the database, which alone hears of every process's writes, on SQLite and through a pooler too.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

from django.db import connections

from buddybird.api.live.events import Follower, update
from buddybird.common.outages import DATABASE_OUTAGES

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.2
TICKS_A_SNAPSHOT = 5
KEEP_ALIVE_SECONDS = 20  # Proxies and routers drop a connection that says nothing.
MAX_STREAMS = 500  # Of one member, in one process. The oldest, which may be a lost phone's, makes room.


class Watcher:
    def __init__(self) -> None:
        self.followers: dict[Follower, asyncio.Event] = {}
        self._task = asyncio.create_task(self._watch())

    def add(self, follower: Follower) -> asyncio.Event:
        """The event is set when there is something to send."""
        same_member = [each for each in self.followers if each.member.id == follower.member.id and not each.ended]
        if len(same_member) >= MAX_STREAMS:
            same_member[0].end("too_many_streams")
        return self.followers.setdefault(follower, asyncio.Event())

    async def _watch(self) -> None:
        loop, thread = asyncio.get_running_loop(), ThreadPoolExecutor(1)
        try:
            for tick in count():
                await asyncio.sleep(TICK_SECONDS)
                if not self.followers:
                    return
                # A slow reader is passed over, so its backlog stays in the database.
                ready = [each for each in self.followers if not each.unsent and not each.ended]
                await loop.run_in_executor(thread, _update, ready, tick % TICKS_A_SNAPSHOT == 0)
                for follower, news in self.followers.items():
                    if follower.unsent or follower.ended:
                        news.set()
        finally:
            del _watchers[loop]
            thread.submit(connections.close_all)
            thread.shutdown(wait=False)


_watchers: dict[asyncio.AbstractEventLoop, Watcher] = {}


def _update(followers: list[Follower], snapshots: bool) -> None:
    try:
        update(followers, snapshots=snapshots, seconds=TICK_SECONDS)
    except DATABASE_OUTAGES:  # The cursors stay where they were.
        connections.close_all()
    except Exception:
        logger.exception("The live streams failed, and their clients will connect again.")
        for follower in followers:
            follower.ended = True


async def stream(follower: Follower, seconds: float | None) -> AsyncIterator[str]:
    loop = asyncio.get_running_loop()
    if loop not in _watchers:
        _watchers[loop] = Watcher()
    watcher, deadline = _watchers[loop], loop.time() + (seconds or float("inf"))
    news = watcher.add(follower)
    try:
        while True:
            is_last = follower.ended or loop.time() >= deadline  # Read first: the thread may be adding its last event.
            yield "".join(follower.unsent.popleft() for _ in range(len(follower.unsent))) or ":\n\n"
            if is_last:
                return
            with suppress(TimeoutError):
                async with asyncio.timeout_at(min(deadline, loop.time() + KEEP_ALIVE_SECONDS)):
                    await news.wait()
            news.clear()
    finally:
        del watcher.followers[follower]
