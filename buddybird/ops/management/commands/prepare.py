from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError, call_command

from buddybird.ops.commands import OperatorCommand


class Command(OperatorCommand):
    help = "Migrate, put a first gate and judge live, and add the voices. `serve` does this by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--shipped-gate", action="store_true", help="replace the live gate with this release's")

    def handle(self, *args: Any, shipped_gate: bool, **options: Any) -> None:
        from buddybird.deployment.promotion import adopt_shipped_gate, set_up_first_versions
        from buddybird.encoders.download import ModelError
        from buddybird.ops.clock import believed_now
        from buddybird.ops.upgrade import refresh_households
        from buddybird.voices.catalogue import register_shipped_voices

        call_command("migrate", interactive=False, verbosity=0)
        believed_now()  # A first reading, against which a jump will show.
        refresh_households()
        try:
            set_up_first_versions(self.say)
            if shipped_gate:
                self.say(f"Live: {adopt_shipped_gate()}")
        except ModelError as error:
            raise CommandError(str(error)) from error
        register_shipped_voices(self.say)
