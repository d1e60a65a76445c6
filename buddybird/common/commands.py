from django.core.management import BaseCommand


class TalkingCommand(BaseCommand):
    def say(self, message: str) -> None:
        """Flushed, so that it shows at once in a pipe or a log file."""
        self.stdout.write(message)
        self.stdout.flush()
