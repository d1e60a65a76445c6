import signal
import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from buddybird.common.commands import TalkingCommand
from buddybird.listening.client.errors import ListenError


class Terminated(Exception):
    """By the system, and not by a person, so the household is told that the listener has gone."""


class Command(TalkingCommand):
    help = "Listen to a sound card, an RTSP camera or a pipe, and upload what is heard, until Ctrl-C."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        sources = "card:NAME, rtsp://..., a named pipe, a file, or - for the standard input; default the microphone"
        parser.add_argument("source", nargs="?", default="card:", metavar="SOURCE", help=sources)
        parser.add_argument("--pair", metavar="LINK", help="the first time: the link from the Listen page, in quotes")
        parser.add_argument("--speaker", metavar="CARD", help="play practice through this sound card, or `default`")
        parser.add_argument("--cards", action="store_true", help="list the sound cards")
        parser.add_argument("--raw", type=int, metavar="RATE", help="the source is bare 16-bit mono at this rate")
        parser.add_argument(
            "--folder",
            type=Path,
            default=settings.HOME_DIR / "listener",
            help="for its pairing and outbox, one for each listener on this machine; default %(default)s",
        )

    def handle(self, *args: Any, cards: bool, folder: Path, raw: int | None, **options: Any) -> None:
        from filelock import FileLock, Timeout

        from buddybird.listening.client.sources import sound_cards

        if raw is not None and not 4000 <= raw <= 384_000:
            raise CommandError("--raw takes the samples a second, such as 16000.")
        try:
            if cards:
                return self.say(str(sound_cards().query_devices()) or "This machine has no sound card.")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(folder / "lock", timeout=0):
                self.listen(folder.resolve(), options["source"], raw, options["pair"], options["speaker"])
        except Timeout:
            raise CommandError(f"Another listener is using {folder}. Stop it, or give another --folder.") from None
        except (ListenError, OSError) as error:
            raise CommandError(str(error)) from error

    def listen(self, folder: Path, name: str, raw: int | None, link: str | None, card: str | None) -> None:
        from buddybird.listening.client.listening import Listening
        from buddybird.listening.client.outbox import Outbox
        from buddybird.listening.client.pairing import pair_by_link, stored_pairing
        from buddybird.listening.client.sources import source_named
        from buddybird.listening.client.speaker import Loudspeaker
        from buddybird.listening.client.uplink import Uplink

        # Before pairing, so that a slip here does not use the link up.
        source = source_named(name, raw)
        speaker = Loudspeaker("" if card == "default" else card) if card else None
        pairing = pair_by_link(link, folder) if link else stored_pairing(folder)
        outbox = Outbox(folder / "outbox" / pairing.household)
        uplink = Uplink(pairing, outbox, speaker, self.log)
        self.log(f"“{pairing.name}” sends what it hears on {source.title} to {pairing.server}.")
        handlers = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: _terminate}
        earlier = {number: signal.signal(number, handler) for number, handler in handlers.items()}
        last_state = "silent"
        try:
            Listening(source, outbox, uplink, self.log).run()
            # A file has an end. A pipe ends when its recorder dies.
            last_state = "stopped" if Path(name).is_file() else "silent"
            self.log("The sound has ended, and every clip is sent.")
        except (KeyboardInterrupt, Terminated) as stop:
            last_state = "stopped" if isinstance(stop, KeyboardInterrupt) else "silent"
            self.log(f"Stopped. Clips left in the outbox: {len(outbox)}")
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
            uplink.end(last_state)

    def log(self, message: str) -> None:
        self.say(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {message}")


def _terminate(*_: Any) -> None:
    raise Terminated
