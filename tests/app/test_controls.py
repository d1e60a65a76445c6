"""Each screen's controls in a browser, on the web server alone. `work` stands where the worker would."""

import json
import re
import zipfile
from contextlib import ExitStack

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.utils.http import urlsafe_base64_encode

from buddybird.audio.decode import SAMPLE_RATE, decode, to_wav
from buddybird.households.models import Household, User
from buddybird.notifications.models import PushSubscription
from buddybird.practice import QUIET_CLIP
from buddybird.practice.demo import demo_clips, demo_references
from buddybird.recordings.cutting import RecordingWorker
from buddybird.teaching import tasks
from buddybird.voices import catalogue
from tests.app.browsing import button, choose_file, expect, log_in, watched_page
from tests.app.screens import VISITORS_SCREENS, faults_of, members_screens, newcomers_screens
from tests.conftest import PASSWORD
from tests.servers import wait_for

pytestmark = pytest.mark.browser


@pytest.fixture
def page_of(web_url, chromium):
    with ExitStack() as pages:

        def open_as(user=None, path="/", browser=chromium, service_workers="block", **options):
            page = pages.enter_context(watched_page(browser, web_url, service_workers=service_workers, **options))
            if user:
                log_in(page.context, user, web_url)
            page.goto(path)
            return page

        yield open_as


def saved(page, act):
    with page.expect_response(lambda response: response.request.method != "GET") as answer:
        act()
    assert answer.value.ok, answer.value.text()


def test_a_page_is_not_shown_before_its_controls_work(page_of, owner, bird, word):
    page = page_of(owner, f"/words/{word.id}/")
    loaded = page.evaluate("performance.getEntriesByType('resource').map((each) => each.toJSON())")

    blocking = {each["name"].rpartition("/")[2] for each in loaded if each["renderBlockingStatus"] == "blocking"}
    assert {"shell.js", "teach.js"} <= blocking


def test_bring_a_recording_and_every_screen_is_accessible(page_of, owner, bird, taught, demo_mimic, make_clip, work):
    household, mimic = bird.household, decode(demo_mimic.path)
    page = page_of(owner, "/recordings/")

    def choose(name, content):
        choose_file(page, "Audio or video", {"name": name, "mimeType": "audio/wav", "buffer": content})

    choose("notes.wav", b"not audio" * 100)
    expect(page.get_by_role("alert")).to_contain_text("audio")
    page.get_by_label("When did it begin?").fill("2025-03-10T09:00")
    page.route("**/parts/**", lambda route: route.abort(), times=1)
    choose("morning.wav", to_wav(np.concatenate([np.zeros(65 * SAMPLE_RATE, np.float32), mimic])))
    expect(page.locator("#sending-status")).to_contain_text("The connection dropped")
    expect(page.locator("#state")).to_contain_text("Listening")
    RecordingWorker("test").work(60)
    work()
    expect(page.locator("#heard .moment").first).to_contain_text(re.compile(rf"{demo_mimic.word}\s+1:0[56]"))
    expect(page.locator("#timeline line")).to_have_count(1)
    assert f"{household.mimics.first().captured_at:%F %H:%M}" == "2025-03-10 00:01"  # Seoul is nine hours ahead.

    clip = make_clip(demo_mimic.path)
    work()
    said = {"household": household, "bird": bird, "word": taught[demo_mimic.word], "captured_at": clip.captured_at}
    clip.maybes.create(word_text=demo_mimic.word, score=0.49, start=0, end=0.3, **said)
    household.birds.create(name="Mango")
    newcomer = User.objects.create_user("new@example.com")
    faults = {}
    for user, screens in (
        (None, VISITORS_SCREENS.items()),
        (newcomer, newcomers_screens(newcomer)),
        (owner, members_screens(household).items()),
    ):
        page = page_of(user, "/offline/")
        for name, path in screens:
            page.goto(path)
            faults[name] = faults_of(page)
    assert {name: found for name, found in faults.items() if found} == {}

    make_clip(demo_mimic.path)
    work()
    page.goto("/")
    playbacks = household.playbacks.count()
    button(page, "Play all").click()
    expect(button(page, "Play all")).to_have_attribute("aria-pressed", "false")
    wait_for(lambda: household.playbacks.count() == playbacks + 2)
    button(page, "I can’t tell").click()
    expect(page.locator("#questions")).to_be_hidden()
    page.get_by_label("Choose a day").fill("2025-03-10")
    expect(page.locator("#headline")).to_have_text("Your birds said 1 word")


def test_mark_a_missed_word_move_the_clip_and_delete_it(page_of, owner, bird, taught, make_clip, work):
    [word] = taught.values()
    mango = bird.household.birds.create(name="Mango")
    clip = make_clip(next(clip.path for clip in demo_clips() if clip.outcome == "no_mimic" and clip.word))
    make_clip(QUIET_CLIP)
    work()
    page = page_of(owner, "/sounds/")
    expect(page.locator(".moment")).to_have_count(2)
    page.locator(f"a[href*='{clip.id}']").click()

    box = page.locator(".trimmer").bounding_box()
    page.mouse.move(box["x"] + box["width"] + 5, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.75 + 5, box["y"] + 20, steps=3)
    page.mouse.up()
    button(page, "It said this").dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"“{word.text}”")
    [answer] = clip.answers.all()
    assert (answer.word, answer.start, answer.end) == (word, 0, pytest.approx(0.75 * clip.duration, abs=0.05))

    page.get_by_label("Whose voice is it?").select_option(label="Mango")
    saved(page, button(page, "Save").click)
    expect(page.locator("#heard")).to_contain_text("Mango")
    saved(page, page.get_by_label("Keep it for good").click)
    button(page.locator("#answers"), "Undo").click()
    expect(page.locator("#answers")).to_be_hidden()
    clip.refresh_from_db()
    assert (clip.bird, clip.kept, clip.mimics.count()) == (mango, True, 0)

    button(page, "Delete this sound").click()
    page.keyboard.press("Escape")
    button(page, "Delete this sound").click()
    button(page, "Yes, do it").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Today")
    assert bird.household.clips.count() == 1


def test_type_a_word_and_choose_its_voice(page_of, owner, bird, live, monkeypatch):
    monkeypatch.setattr(catalogue, "NAMES", ["en_US-john-medium"])
    monkeypatch.setattr(tasks, "SHIFT_SECONDS", 60)
    catalogue.register_shipped_voices(print)
    page = page_of(owner, "/words/")
    page.get_by_label("A word or short phrase").fill("Good night")
    button(page, "Continue").click()

    page.get_by_label("Low or high").press("ArrowRight")
    button(page, "Hear this voice").click()
    expect(page.locator("#prompts")).to_contain_text("Clearing its throat")
    with page.expect_request("**/playbacks/", timeout=120_000):  # It plays by itself, once it is spoken.
        tasks.speak()

    expect(page.locator("#prompts")).to_contain_text("Pitch 1, pace 1")
    expect(page.get_by_role("link", name="Start listening")).to_be_visible()
    button(page, "Delete this word").click()
    button(page, "Yes, do it").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("What should Kiwi learn to say?")


def test_a_word_too_like_another_is_warned_of_and_a_take_is_left_out(page_of, owner, bird, taught, demo_mimic, live):
    twin = bird.household.words.create(text="pretty word")
    page = page_of(owner, f"/words/{twin.id}/")

    choose_file(page, "Or choose a file", QUIET_CLIP)
    expect(page.locator("#record-status")).to_contain_text("quiet")
    choose_file(page, "Or choose a file", demo_references()[demo_mimic.word][0])

    expect(page.get_by_role("alert")).to_contain_text(f"“{demo_mimic.word}”")

    twice = np.tile(np.pad(decode(demo_references()[demo_mimic.word][1]), SAMPLE_RATE), 2)
    choose_file(page, "Or choose a file", {"name": "2.wav", "mimeType": "", "buffer": to_wav(twice)})
    button(page, "Leave out take 1").click()
    expect(button(page, "Find it again")).to_be_visible()
    [(start, _end)] = twin.references.last().takes
    assert start > len(twice) / SAMPLE_RATE / 2


def test_a_push_is_asked_for_and_shown(page_of, launch_chromium, web_url, owner, bird):
    """A test cannot reach the browser's push service, so a script stands in for it. Nothing is sent to the endpoint."""
    point = (
        ec.generate_private_key(ec.SECP256R1()).public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    )
    keys = {"p256dh": urlsafe_base64_encode(point), "auth": urlsafe_base64_encode(bytes(16))}
    given = {"endpoint": "https://fcm.googleapis.com/fcm/send/made-up", "expirationTime": None, "keys": keys}
    page = page_of(owner, "/settings/", launch_chromium(whole=True), "allow", permissions=["notifications"])
    page.evaluate(
        """given => {
          let held = null;
          PushManager.prototype.getSubscription = async () => held;
          PushManager.prototype.subscribe = async () => (held = {...given, toJSON: () => given, unsubscribe() {}});
        }""",
        given,
    )

    page.get_by_label("Tell me on this device").click()
    expect(page.locator("#toasts")).to_have_text("Saved.")
    assert PushSubscription.objects.get().endpoint == given["endpoint"]

    tools, message = (
        page.context.new_cdp_session(page),
        {"title": "A first word!", "body": "Hello", "url": "/progress/"},
    )
    workers = []
    tools.on("ServiceWorker.workerRegistrationUpdated", lambda event: workers.extend(event["registrations"]))
    tools.send("ServiceWorker.enable")
    wait_for(lambda: page.wait_for_timeout(20) or workers)
    delivery = {"origin": web_url, "registrationId": workers[0]["registrationId"], "data": json.dumps(message)}
    tools.send("ServiceWorker.deliverPushMessage", delivery)
    shown = (
        "navigator.serviceWorker.ready.then(r => r.getNotifications()).then(all => all.map(n => [n.title, n.data.url]))"
    )
    assert wait_for(lambda: page.evaluate(shown)) == [["A first word!", "/progress/"]]

    saved(page, page.get_by_label("Tell me on this device").click)
    assert not PushSubscription.objects.exists()


def test_settings(page_of, owner, household, bird):
    page = page_of(owner, "/settings/")

    button(page, "Add a bird").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Mango")
    page.get_by_role("dialog").get_by_label("Kind of bird").fill("Cockatiel")
    page.keyboard.press("Enter")
    button(page, "Change Mango").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Peach")
    page.keyboard.press("Enter")
    expect(button(page, "Change Peach")).to_be_focused()
    button(page, "Delete Kiwi").click()
    saved(page, button(page, "Yes, do it").click)
    assert list(household.birds.values_list("name", "species")) == [("Peach", "cockatiel")]

    saved(page, page.get_by_label("Help improve BuddyBird").click)
    saved(page, page.get_by_label("Mail me in the evening").click)
    page.get_by_label("Time zone").select_option("Europe/Lisbon")
    saved(page, button(page, "Save").click)
    page.context.set_offline(True)
    page.get_by_label("Help other owners").click()
    expect(page.locator("#toasts")).to_contain_text("out of reach")
    expect(page.get_by_label("Help other owners")).not_to_be_checked()
    expect(page.get_by_text("You are offline")).to_be_visible()
    page.context.set_offline(False)
    household.refresh_from_db()
    assert (household.research, household.sharing, household.time_zone) == (True, False, "Europe/Lisbon")

    button(page, "Change your password").click()
    page.get_by_role("dialog").get_by_label("Your password").fill(PASSWORD)
    page.get_by_role("dialog").get_by_label("Choose a password").fill("millet-spray")
    page.keyboard.press("Enter")
    expect(page.locator("#toasts")).to_contain_text("Changed")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download everything").click()
    assert b"Peach" in zipfile.ZipFile(download.value.path()).read("birds.jsonl")

    with page.expect_navigation():
        page.get_by_label("Dark").click()
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
    page.get_by_label("한국어").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("설정")
    chosen = page.request.get("/api/v1/account/notifications/").json()
    assert (chosen["evening_mail"], chosen["language"]) == (True, "ko")

    button(page, "가정 삭제").click()
    page.get_by_role("dialog").get_by_label("비밀번호").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("비밀번호")
    page.get_by_role("dialog").get_by_label("비밀번호").fill("millet-spray")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("속한 가정이 없어요")
    assert not Household.objects.exists()


def test_a_housemate_joins_forgets_her_password_and_is_removed(page_of, owner, household, bird, mailoutbox):
    owners = page_of(owner, "/settings/")
    owners.get_by_label("Invite by email").fill("joon@example.com")
    button(owners, "Invite").click()
    expect(owners.locator("#invited")).to_be_visible()

    page = page_of(path=owners.locator("#invited").inner_text().split()[-1])
    page.get_by_label("Email").fill("joon@example.com")
    page.get_by_label("Choose a password").fill("sunflower-seeds")
    button(page, "Join").click()
    page.get_by_role("link", name="Settings").click()
    button(page, "Log out").click()

    page.get_by_role("link", name="Log in").click()
    page.get_by_label("Email").fill("joon@example.com")
    page.get_by_label("Your password").fill("millet-spray")
    button(page, "Log in").click()
    expect(page.get_by_role("alert")).to_have_text("The email or the password is wrong.")
    page.get_by_role("link", name="I forgot my password").click()
    page.wait_for_url("/forgot/")
    page.get_by_label("Email").fill("joon@example.com")
    button(page, "Mail me a code").click()
    page.get_by_label("The code from the mail").fill(wait_for(lambda: mailoutbox[1:])[0].body.split("\n\n")[1])
    page.get_by_label("Choose a password").fill("millet-spray")
    button(page, "Save and log in").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Today")

    owners.reload()
    button(owners, "Remove joon@example.com").click()
    button(owners, "Yes, do it").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("You have no household")
