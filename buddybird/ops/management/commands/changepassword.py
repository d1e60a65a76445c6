from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.core.management import CommandParser

from buddybird.accounts.users import sign_out
from buddybird.households.models import User


class Command(changepassword.Command):
    help = "Set an account's password, and sign out its devices."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", metavar="EMAIL", type=User.objects.normalize_email)
        parser.set_defaults(database="default")

    def handle(self, *args: Any, **options: Any) -> str | None:
        report = super().handle(*args, **options)
        sign_out(user=User.objects.get(email=options["username"]))
        return report
