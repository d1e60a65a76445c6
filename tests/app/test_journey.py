"""An owner's first day, on a real server, with a WAV file for a microphone. The tests are its steps, in order."""

import io

import numpy as np
import pytest

from buddybird.audio.decode import SAMPLE_RATE, decode
from buddybird.practice.demo import demo_clips, demo_references
from tests.app.browsing import button, choose_file, expect
from tests.app.cage_phone import CagePhone
from tests.listening.rooms import pitch_of

pytestmark = pytest.mark.browser

MIMIC = next(clip for clip in demo_clips() if clip.outcome == "mimic" and clip.word)
MAYBE = next(clip for clip in demo_clips() if clip.outcome == "maybe")
AS_A_PAGE = {"X-Requested-With": "BuddyBird"}


def in_a_quiet_room(path, before=1.5, after=20):
    sound = np.pad(decode(path), (int(before * SAMPLE_RATE), after * SAMPLE_RATE))
    return sound + np.random.default_rng(0).normal(0, 3e-4, len(sound)).astype(np.float32)


def listed(page, path):
    return page.request.get(f"/api/v1/{path}").json()["results"]


def upload_recordings(page, paths):
    before = page.locator("[data-recording]").count()
    for number, path in enumerate(paths, before + 1):
        choose_file(page, "Or choose a file", path)
        expect(page.locator("[data-recording]")).to_have_count(number)


def test_sign_up_and_name_the_bird(page):
    page.goto("/")
    page.get_by_role("link", name="Get started").click()
    page.get_by_label("Email").fill("mina@example.com")
    page.get_by_label("Choose a password").fill("password")
    page.get_by_label("Help other owners").check()
    button(page, "Create account").click()
    expect(page.get_by_role("alert")).to_contain_text("too common")

    page.get_by_label("Choose a password").fill("sunflower-seeds")
    page.keyboard.press("Enter")
    page.get_by_label("Name").fill("Kiwi")
    button(page, "Continue").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("What should Kiwi learn to say?")
    household = page.request.get("/api/v1/household/").json()
    assert (household["sharing"], household["research"]) == (True, False)


def test_record_a_word_and_adjust_it(page, microphone):
    first, *others = demo_references()[MIMIC.word]
    microphone.hears(in_a_quiet_room(first))
    page.get_by_label("A word or short phrase").fill(MIMIC.word)
    button(page, "Continue").click()

    button(page, "Record the word").click()  # It stops by itself, at the pause.
    expect(page.locator("#record-status")).to_contain_text("Got it")
    [word] = listed(page, "words/")
    [recording] = listed(page, f"words/{word['id']}/references/")
    [take] = recording["takes"]
    assert take["start"] > 0.5 and take["end"] < recording["duration"] - 1

    page.get_by_label("End, in seconds").press("ArrowRight")
    expect(button(page, "Find it again")).to_be_visible()
    [recording] = listed(page, f"words/{word['id']}/references/")
    assert recording["takes"][0]["end"] == pytest.approx(take["end"] + 0.01, abs=0.006)
    upload_recordings(page, others)


def test_try_it(page):
    button(page, "Say it now").click()

    expect(page.locator("#try-status")).to_have_class("notice good")


def test_listen_and_see_the_match_arrive(page, microphone):
    today = page.context.new_page()
    today.goto("/")
    expect(today.locator("#summary")).to_contain_text("Nothing is listening")
    microphone.hears(in_a_quiet_room(MIMIC.path, before=3, after=300))

    page.get_by_role("link", name="Start listening").click()
    button(page, "Listen on this device").click()

    expect(today.locator("#summary")).to_contain_text("is listening")
    expect(today.locator("#feed .moment").first).to_contain_text(MIMIC.word)
    expect(today.locator("#news")).to_contain_text("for the first time")
    expect(today.locator("#announcer")).to_have_text(f"Just heard: {MIMIC.word}")
    moment = button(today.locator("#feed"), f"Play “{MIMIC.word}”").first
    with today.expect_request("**/playbacks/"):  # Sent once it sounds.
        moment.click()
    expect(moment).to_have_attribute("aria-pressed", "false")
    button(today, "Favourite").first.click()
    expect(button(today, "Favourite").first).to_have_attribute("aria-pressed", "true")
    today.close()


def test_answer_a_maybe_and_undo_it(page):
    today = page.context.new_page()
    today.goto("/words/")
    today.get_by_label("A new word").fill(MAYBE.word)
    button(today, "Add").click()
    upload_recordings(today, demo_references()[MAYBE.word])
    today.get_by_role("link", name="Today").click()
    expect(today.locator("#questions")).to_be_hidden()

    audio = {"name": "maybe.ogg", "mimeType": "audio/ogg", "buffer": MAYBE.path.read_bytes()}
    fields = {"audio": audio, "word": listed(page, "words/")[-1]["id"]}
    assert page.request.post("/api/v1/clips/", multipart=fields, headers=AS_A_PAGE).status == 201
    expect(today.locator("#questions")).to_contain_text("Was that Kiwi?")

    button(today, "A person").click()
    expect(today.locator("#questions")).to_be_hidden()
    button(today, "Undo").click()
    button(today, "Yes, that’s it!").click(delay=700)  # Sooner, it is taken for half of a double tap.
    expect(today.locator("#feed .moment", has_text=MAYBE.word)).to_contain_text("Confirmed")
    today.close()


@pytest.fixture(scope="module")
def cage_phone(new_page, microphone):
    return CagePhone(new_page(), microphone)


def test_pair_a_phone_and_cut_its_network(page, cage_phone):
    button(page, "Listen on this device").click()  # The laptop stops.
    button(page, "Pair another device").click()
    expect(page.get_by_alt_text("QR code")).to_have_js_property("complete", True)
    cage_phone.pair(page.get_by_role("link", name="Copy the link").get_attribute("href"), hearing=600)
    expect(page.locator("#pairing")).to_be_hidden()
    expect(page.locator("#listener-list li")).to_contain_text(["Stopped", "Listening"])

    cage_phone.loses_the_answer_to(900)
    cage_phone.page.context.set_offline(True)
    cage_phone.reloads_and_hears(1200, waiting=2)
    cage_phone.is_reloaded_in_the_middle_of(1500, waiting=3)


def test_find_it_all_after_a_restart(page, site, cage_phone):
    today = page.context.new_page()
    site.stop()
    cage_phone.page.context.set_offline(False)
    cage_phone.reloads_and_hears(1800, waiting=4)
    today.goto("/progress/")
    expect(today.get_by_role("heading", level=1)).to_have_text("BuddyBird is out of reach")

    site.start()
    button(today, "Try again").click()

    expect(today.locator(".firsts strong")).to_have_text([MIMIC.word, MAYBE.word])
    today.get_by_role("link", name="Today").click()
    expect(today.locator("#feed .moment", has_text=MAYBE.word)).to_contain_text("Confirmed")
    today.get_by_role("link", name="Favourites").click()
    expect(today.locator(".moment strong")).to_have_text([MIMIC.word])
    with today.expect_download() as download:
        today.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename.startswith("kiwi-pretty-bird")
    assert len(decode(download.value.path())) > SAMPLE_RATE / 2


def test_the_phone_lost_and_doubled_nothing(page, cage_phone):
    expect(cage_phone.page.locator("#waiting")).to_be_hidden()

    clips = listed(page, f"clips/?since={cage_phone.paired_at:%Y-%m-%dT%H:%M:%S.%fZ}")
    sounds = [decode(io.BytesIO(page.request.get(f"/api/v1/clips/{clip['id']}/audio/").body())) for clip in clips]
    assert list(map(pitch_of, sounds)) == [1800, 1500, 1200, 900, 600]
    assert cage_phone.page.request.get("/api/v1/clips/").status == 401
