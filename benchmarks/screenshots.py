"""Pictures of every owners' screen on the demo, at phone and laptop size, in both languages and both themes.

python benchmarks/screenshots.py /tmp/screens

Each is also checked with axe. Each variant's pictures are gathered on contact sheets, and today.webp is for docs/.
"""

import argparse
import io
import itertools
import os
import shutil
import sys
import time
from datetime import timedelta
from pathlib import Path

import django
import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

VARIANTS = ["-".join(each) for each in itertools.product(("phone", "laptop"), ("en", "ko"), ("light", "dark"))]
SHEETS = {"phone": (5, 1, 1900), "laptop": (3, 0.5, 1900)}  # Columns, scale, and the most that is shown of a page.


def install_demo():
    """With a long recording and a typed word besides. This process does the workers' part."""
    from django.core.management import call_command

    from buddybird.audio.decode import SAMPLE_RATE, decode, to_wav
    from buddybird.ops.demo import create_demo_account, demo_household, load_demo
    from buddybird.ops.demo_month import demo_month
    from buddybird.pipeline.worker import ClipWorker
    from buddybird.practice.demo import demo_clips
    from buddybird.recordings.cutting import RecordingWorker
    from buddybird.recordings.uploading import add_part, begin_upload
    from buddybird.teaching.words import add_word

    call_command("migrate", verbosity=0)
    if create_demo_account():
        call_command("prepare")
        load_demo()
        demo_month()
    household = demo_household()
    if not household.uploaded_recordings.exists():
        content = to_wav(np.concatenate([np.pad(decode(clip.path), 5 * SAMPLE_RATE) for clip in demo_clips()[:4]]))
        started_at = household.created_at - timedelta(days=2)
        recording = begin_upload(household=household, name="Morning.wav", size=len(content), started_at=started_at)
        add_part(recording=recording, number=0, content=content)
        add_word(household=household, text="Good night")
        RecordingWorker("screenshots").work(3600)
        ClipWorker("screenshots").work(3600)
    return household


def furnish(household):
    """A favourite, and a listener."""
    from django.utils import timezone

    from buddybird.labelling.favourites import set_favourite

    set_favourite(match=household.mimics.latest("captured_at"), favourite=True)
    heartbeat = {"reported": "listening", "seen_at": timezone.now() + timedelta(days=1)}
    household.listeners.update_or_create(
        digest="", defaults={"name": "Old phone", "member": household.memberships.first(), **heartbeat}
    )


def screens_of(browser, url, owner, variant, only):
    """Yields each screen's name, and the page that shows it."""
    from buddybird.households.models import User
    from tests.app.browsing import LAPTOP, PHONE, log_in, watched_page
    from tests.app.screens import VISITORS_SCREENS, members_screens, newcomers_screens

    size, language, theme = variant.split("-")
    viewport = PHONE if size == "phone" else LAPTOP
    options = {"viewport": viewport, "locale": language, "color_scheme": theme, "reduced_motion": "reduce"}
    newcomer = User.objects.create_user(f"{time.time_ns()}@example.com")
    for user, screens in (
        (None, VISITORS_SCREENS.items()),
        (newcomer, newcomers_screens(newcomer)),
        (owner, members_screens(owner.membership.household).items()),
    ):
        with watched_page(browser, url, service_workers="block", **options) as page:
            if user:
                log_in(page.context, user, url)
            for name, path in screens:
                if only and name not in only:
                    continue
                page.set_viewport_size(viewport)
                page.goto(path)
                # As tall as the page, so that the tabs are at its foot and every picture loads.
                page.set_viewport_size(viewport | {"height": page.evaluate("document.documentElement.scrollHeight")})
                page.evaluate("Promise.allSettled([...document.images].map(image => image.decode()))")
                yield name, page


def save_sheets(pictures, folder, variant):
    columns, scale, tallest = SHEETS[variant.partition("-")[0]]
    shown = [picture.crop((0, 0, picture.width, min(picture.height, tallest))) for picture in pictures]
    shown = [picture.resize((round(picture.width * scale), round(picture.height * scale))) for picture in shown]
    rows = [shown[first : first + columns] for first in range(0, len(shown), columns)]
    for number, first in enumerate(range(0, len(rows), 2), 1):
        heights = [max(picture.height for picture in row) + 10 for row in rows[first : first + 2]]
        sheet = Image.new("RGB", (columns * (shown[0].width + 10), sum(heights)), "grey")
        for line, row in enumerate(rows[first : first + 2]):
            for place, picture in enumerate(row):
                sheet.paste(picture, (place * (picture.width + 10), sum(heights[:line])))
        sheet.save(folder / f"sheet-{variant}-{number}.png")


def save_readme_picture(folder):
    laptop, phone = (Image.open(folder / name / "today.png") for name in ("laptop-en-light", "phone-ko-dark"))
    picture = Image.new("RGB", (laptop.width + phone.width, 960))
    picture.paste(laptop, (0, 0))
    picture.paste(phone, (laptop.width, 0))
    picture.save(folder / "today.webp", quality=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="for the pictures, and for a home that the next run uses again")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    parser.add_argument("--screens", nargs="+", help="by name; all by default")
    parser.add_argument("--axe", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    from buddybird.common.environment import without_installation

    models = {name: value for name, value in os.environ.items() if name == "BUDDYBIRD_MODELS"}
    scratch = without_installation() | models | {"BUDDYBIRD_HOME": str(folder / "home")}
    os.environ.clear()
    os.environ.update(scratch, DJANGO_SETTINGS_MODULE="buddybird.settings", DJANGO_ALLOW_ASYNC_UNSAFE="1")
    django.setup()
    from tests.app.screens import faults_of
    from tests.servers import running_web_server

    furnish(household := install_demo())
    owner, faulty = household.memberships.first().user, False
    with running_web_server() as (_, (host, port)), sync_playwright() as playwright:
        path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path)
        for variant in options.variants:
            (folder / variant).mkdir(exist_ok=True)
            pictures = []
            for name, page in screens_of(browser, f"http://{host}:{port}", owner, variant, options.screens):
                pictures.append(Image.open(io.BytesIO(page.screenshot(path=folder / variant / f"{name}.png"))))
                for fault in faults_of(page) if options.axe else []:
                    faulty = True
                    print(f"{variant} {name}: {fault}")
            save_sheets(pictures, folder, variant)
            print(f"{variant}: {len(pictures)} screens", flush=True)
    if {"laptop-en-light", "phone-ko-dark"} <= set(options.variants) and "today" in (options.screens or ["today"]):
        save_readme_picture(folder)
    sys.exit(faulty)


if __name__ == "__main__":
    main()
