import json
import os
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import CommandError, call_command

from buddybird.common.commands import TalkingCommand
from buddybird.common.home import home
from buddybird.common.refusal import Refusal
from buddybird.registry.models import Kind, ModelVersion
from buddybird.voices.assessment.hearing import DEFAULT_RECOGNISER, plan_trials
from buddybird.voices.models import HeldOutSet, Voice
from buddybird.voices.radmmm.config import SIZES

if TYPE_CHECKING:
    from buddybird.voices.corpus.manifest import Line

TABLE_ROW = "{:<12} {:<9} {:<7} {:>8} {:>9} {:>8} {:>11}  {}"


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text} is not a whole number of 0 or more")
    return int(text)


class Command(TalkingCommand):
    help = "Train, add, test, list and try the voices that speak typed words."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="list the voices that owners can choose")

        say = actions.add_parser("say", help="speak a text into a WAV file")
        say.add_argument("text")
        say.add_argument("output", type=Path, metavar="OUT.wav")
        say.add_argument("--language", default="", help="by default, the script decides")
        say.add_argument("--pronunciation", default="", metavar="IPA")
        say.add_argument("--speaker")
        say.add_argument("--accent")
        say.add_argument("--pitch", type=float, default=0, help="in semitones")
        say.add_argument("--pace", type=float, default=1)

        corpus = actions.add_parser("corpus", help="make the shipped voices' corpus from Debian's Asterisk sounds")
        corpus.add_argument("folder", type=Path)
        corpus.add_argument("--synthetic-minutes", type=count, default=60, help="of each Piper voice (default 60)")

        train = actions.add_parser("train", help="train a version and test it; run it again to resume")
        train.add_argument("manifest", type=Path)
        train.add_argument("--size", choices=SIZES, default="small", help="small suits a CPU (the default)")
        train.add_argument("--steps", type=count, help="by default, the size's own")
        train.add_argument("--no-disentangling", action="store_true", help="leave out those loss terms")
        train.add_argument("--folder", type=Path, help="for features and checkpoints (default: under BUDDYBIRD_HOME)")
        train.add_argument("--export", type=Path, metavar="FOLDER", help="also write the version as files")
        train.add_argument("--no-test", action="store_true", help="register it, and offer none of its voices yet")

        piper = actions.add_parser("add-piper", help="register a published Piper voice and test it")
        piper.add_argument("name", help="such as en_US-john-medium, or the path of an .onnx file")

        test = actions.add_parser("test", help="run the listening test, and offer the voices that pass")
        test.add_argument("version", type=count, help="its number, as `list` shows it")
        test.add_argument("--corpus", type=Path, metavar="MANIFEST", help="compare with its held-out recordings")
        test.add_argument("--json", type=Path, metavar="OUT.json", help="also write the figures")

        for registers in (train, piper):
            registers.add_argument("--licence", default="Not stated", help="owners see it beside each voice")
        for tests in (train, piper, test):
            tests.add_argument("--speaker", action="append", default=[], help="test only these")
            tests.add_argument("--language", action="append", default=[], help="test only these")
            tests.add_argument("--foreign-accents", action="store_true", help="also test speakers in their own accent")
            tests.add_argument("--recogniser", default=DEFAULT_RECOGNISER, help="a Whisper preset (%(default)s)")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        from buddybird.encoders.download import ModelError
        from buddybird.voices.catalogue import register_shipped_voices

        try:
            if action != "corpus":
                call_command("migrate", interactive=False, verbosity=0)
            if action in ("list", "say"):
                register_shipped_voices(self.say)
            getattr(self, f"run_{action.replace('-', '_')}")(**options)
        except (Refusal, ModelError, OSError) as error:
            raise CommandError(str(error)) from error

    def run_list(self, **_: Any) -> None:
        for version in ModelVersion.objects.filter(kind=Kind.VOICE).order_by("id"):
            self.say(f"Version {version.id}: {version.title} ({version.licence})")
            voices = Voice.objects.listed().filter(version=version).order_by("language", "phrases_cer")
            for voice in voices:
                self.say(
                    f"  {voice.language}  {voice.speaker:<12} {voice.accent:<7} {voice.phrases_cer:4.1f}% misheard"
                )
            if not voices:
                self.say("  No voice is offered.")

    def run_say(self, text: str, output: Path, pitch: float, pace: float, **options: Any) -> None:
        from buddybird.common.spelling import spoken_language
        from buddybird.households.models import Word
        from buddybird.voices.catalogue import voices_for
        from buddybird.voices.contract import Delivery
        from buddybird.voices.prompts import spoken
        from buddybird.voices.speaking import pronunciation_for

        voices = voices_for(Word(text=text, spoken_in=spoken_language(text, options["language"])))
        for name in ("speaker", "accent"):
            choices = sorted({getattr(voice, name) for voice in voices})
            voices = [voice for voice in voices if (options[name] or "").lower() in ("", getattr(voice, name).lower())]
            if not voices:
                raise CommandError(f"The {name} “{options[name]}” is not offered. Choose from {', '.join(choices)}.")
        voice = voices[0]
        sounds = pronunciation_for(text, voice.language, options["pronunciation"], voice.version.spec)
        output.write_bytes(spoken(voice, sounds, Delivery(voice.speaker, voice.accent, pitch, pace)).content)
        self.say(f"{voice} says /{sounds}/ in {output}.")

    def run_corpus(self, folder: Path, synthetic_minutes: int, **_: Any) -> None:
        from buddybird.voices.corpus.build import build_corpus

        self.say(f"Wrote {build_corpus(folder, synthetic_minutes)}.")

    def run_train(self, manifest: Path, size: str, export: Path | None, **options: Any) -> None:
        from buddybird.voices.catalogue import register_bundle
        from buddybird.voices.corpus.manifest import read_manifest
        from buddybird.voices.training.run import train

        lines, config = read_manifest(manifest), SIZES[size]
        config = replace(config, steps=options["steps"] or config.steps, disentangle=not options["no_disentangling"])
        bundle = train(
            lines,
            config,
            options["folder"] or home() / "voice-training",
            title=f"RAD-MMM {size}" + ("" if config.disentangle else ", without disentangling"),
            licence=options["licence"],
            workers=os.cpu_count() or 1,
        )
        if export:
            bundle.write(export)
        version, held_out = register_bundle(bundle), self.keep(manifest, lines)
        self.say(f"Registered version {version.id}.")
        if not options["no_test"]:
            self.listen(version, held_out, **options)

    def run_add_piper(self, name: str, licence: str, **options: Any) -> None:
        from buddybird.voices.bundle import Bundle
        from buddybird.voices.catalogue import register_bundle

        version = register_bundle(Bundle.of_piper(name, licence))
        self.say(f"Registered version {version.id}.")
        self.listen(version, None, **options)

    def run_test(self, version: int, corpus: Path | None, **options: Any) -> None:
        from buddybird.voices.corpus.manifest import read_manifest

        found = ModelVersion.objects.filter(kind=Kind.VOICE, id=version).first()
        if not found:
            raise CommandError(f"No voice version has the number {version}. `buddybird voices list` shows them.")
        self.listen(found, self.keep(corpus, read_manifest(corpus)) if corpus else None, **options)

    def keep(self, manifest: Path, lines: "list[Line]") -> HeldOutSet:
        from buddybird.voices.assessment.recordings import choose_recordings
        from buddybird.voices.catalogue import keep_recordings

        return keep_recordings("/".join(manifest.resolve().parts[-2:]), choose_recordings(lines))

    def listen(self, version: ModelVersion, held_out: HeldOutSet | None, /, **options: Any) -> None:
        from buddybird.voices.assessment.recogniser import Recogniser
        from buddybird.voices.assessment.study import Study
        from buddybird.voices.catalogue import record_hearings, recordings_of, synthesiser_of

        voice, hearings = synthesiser_of(version), []
        trials = plan_trials(voice, options["speaker"], options["language"], options["foreign_accents"])
        study = Study(voice, recordings_of(held_out), Recogniser(options["recogniser"]))
        self.say(TABLE_ROW.format("speaker", "language", "accent", "phrases", "held out", "vocoded", "similarity", ""))
        for trial in trials:
            hearings.append(hearing := study.hear(trial)[0])
            record_hearings(version, [hearing])
            rates = (hearing.phrases_cer, hearing.held_out_cer, hearing.vocoded_cer)
            cells = ["-" if rate is None else f"{rate:.1f}%" for rate in rates]
            cells.append("-" if hearing.similarity is None else f"{hearing.similarity:.3f}")
            self.say(TABLE_ROW.format(*trial, *cells, "passed" if hearing.passed else "failed"))
        if options.get("json"):
            options["json"].write_text("[\n" + ",\n".join(json.dumps(asdict(row)) for row in hearings) + "\n]\n")
