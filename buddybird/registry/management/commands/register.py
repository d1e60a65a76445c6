from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command


class Command(BaseCommand):
    help = "Add a saved model's gate and judge to the versions, as candidates."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="as `buddybird evaluate --fit` saves it")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        from buddybird.engine.saved import ModelFileError, load_model
        from buddybird.registry.saved_models import register_saved_model

        try:
            model = load_model(file)
        except ModelFileError as error:
            raise CommandError(error) from error
        call_command("migrate", interactive=False, verbosity=0)
        for version in register_saved_model(model=model, file=file.name):
            self.stdout.write(f"Registered {version}")
        self.stdout.write("To put one live, start the job “Compare with live” in the admin, and promote it from there.")
