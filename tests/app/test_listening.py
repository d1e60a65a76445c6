"""The Listen and Practise pages, on the web server alone. test_journey.py takes a phone through outages."""

import io
from datetime import time, timedelta

import numpy as np
import pytest
from django.utils import timezone

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.households.models import Clip, Reference
from buddybird.households.recordings import Upload, storing
from buddybird.listening.models import Listener, Playback, PracticeSession, Schedule
from tests.app.browsing import button, expect, log_in, watched_page
from tests.app.screens import faults_of
from tests.listening.rooms import beeps
from tests.servers import wait_for
from tests.sounds import tone

pytestmark = pytest.mark.browser

NOTE_PLAYS = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
  (window.plays ??= []).push([Date.now() / 1000 + when - this.context.currentTime, this.buffer.duration]);
  start.call(this, when);
};
"""
# Its clock is three hours fast.
WRONG_CLOCK = "const realNow = Date.now; Date.now = () => realNow() + 3 * 3600e3;"


@pytest.fixture
def laptop(browser, web_url, owner, bird):
    with watched_page(browser, web_url, service_workers="block") as page:
        log_in(page.context, owner, web_url)
        yield page


def test_practise_on_a_laptop_whose_clock_is_wrong(laptop, microphone, word):
    with storing(reference := Reference(word=word), Upload(io.BytesIO(tone(0.5)))):
        reference.save()
    microphone.hears(beeps(700, then=120))
    laptop.add_init_script(WRONG_CLOCK + NOTE_PLAYS)
    laptop.goto("/practise/")
    laptop.get_by_label("Quiet from").fill("07:00")
    button(laptop, "Save").click()
    expect(laptop.locator("#readiness")).to_contain_text("this device will play")

    now = laptop.locator("#practise")
    now.get_by_text("Rounds and rests").click()
    for label, value in [("Rounds", "2"), ("Plays in a round", "2"), ("Seconds to answer", "1")]:
        now.get_by_label(label, exact=True).fill(value)
    button(now, "Start practising").click()
    expect(laptop.locator("#session")).to_contain_text("Played 2 of 4 times")
    assert faults_of(laptop) == []
    button(laptop, "Stop").click()

    expect(laptop.locator("#earlier")).to_contain_text("Plays: 2")
    cues = [cue.starts_at.timestamp() + 3 * 3600 for cue in Playback.objects.order_by("starts_at")]
    plays = sorted(laptop.evaluate("plays"))
    assert plays == [[pytest.approx(at, abs=3), pytest.approx(0.5, abs=0.01)] for at in cues]
    assert PracticeSession.objects.get().state == "ended"
    assert timedelta() < timezone.now() - Clip.objects.get().captured_at < timedelta(minutes=5)

    button(laptop, "Add a daily practice").click()
    laptop.get_by_label("Sun").uncheck()
    button(laptop.locator("#new-schedule"), "Save").click()
    laptop.get_by_role("switch").uncheck()
    wait_for(lambda: laptop.title() and Schedule.objects.filter(enabled=False))
    assert Schedule.objects.values_list("at", "weekdays").get() == (time(8), [0, 1, 2, 3, 4, 5])
    laptop.get_by_label("Delete the practice").click()
    button(laptop, "Yes, do it").click()
    expect(laptop.locator("#schedules")).to_contain_text("start by itself")


def test_zeros_a_second_tab_and_removal_are_each_shown(laptop, microphone):
    microphone.hears(np.zeros(SAMPLE_RATE, np.float32))
    laptop.clock.install()
    laptop.goto("/listen/")
    button(laptop, "Listen on this device").click()
    expect(laptop.locator("#listener-list")).to_contain_text("This device")

    laptop.clock.fast_forward(11_000)
    expect(laptop.locator("#headline")).to_have_text("The microphone gives nothing")
    wait_for(lambda: Listener.objects.get().state == "silent")
    microphone.hears(beeps(then=120))  # As when Safari is asked for it afresh.
    laptop.clock.fast_forward(16_000)
    expect(laptop.locator("#headline")).to_have_text("Listening")

    laptop.get_by_role("link", name="Today").click()
    expect(laptop.locator("#listening-here")).to_have_text("Listening")
    second = laptop.context.new_page()
    second.goto("/listen/")
    button(second, "Listen on this device").click()
    expect(second.locator("#trouble")).to_have_text("Another tab is already listening.")

    second.get_by_role("button", name="Change").click()
    assert faults_of(second) == []
    button(second, "Remove").click()
    button(second, "Yes, do it").click()
    expect(second.locator("#listener-list")).to_contain_text("None yet")
    laptop.clock.fast_forward(11_000)
    expect(laptop.locator("#listening-here")).to_have_text("Not hearing")
    button(second, "Listen on this device").click()
    expect(second.locator("#listener-list")).to_contain_text("Listening")
