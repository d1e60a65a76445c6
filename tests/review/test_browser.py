import re
from pathlib import Path

import pytest
from django.urls import reverse
from django.utils import timezone

from buddybird.encoders.presets import SHIPPED
from buddybird.households.models import Clip, Label, User
from buddybird.manifests import read_examples
from buddybird.practice import MANIFEST
from evaluation.datasets.freezing import snapshot

pytestmark = pytest.mark.browser

GUIDE = (Path(__file__).parents[2] / "docs" / "staff.md").read_text()
SHOWN = "#cards > :first-child"


def shown_clip(page):
    return Clip.objects.get(id=page.locator(SHOWN).get_attribute("data-clip"))


def wait_for_status(page, text):
    page.locator("[role=status]", has_text=text).wait_for()


def open_queue(page):
    page.goto(reverse("review:queue"))
    page.locator(SHOWN).wait_for()
    return page


def press_with_hangul_on(page, code, key):
    """As an input method reports it: the key is a jamo or "Process", and only the code says which it was."""
    event = {"code": code, "key": key, "windowsVirtualKeyCode": 229}
    session = page.context.new_cdp_session(page)
    for kind in ("rawKeyDown", "keyUp"):
        session.send("Input.dispatchKeyEvent", event | {"type": kind})


@pytest.fixture
def quickest_judge(settings):
    settings.FIRST_ENCODER = SHIPPED


def test_fifty_clips_by_keyboard_change_the_report_and_enter_a_dataset(
    quickest_judge, open_page, research, all_taught, make_clip, work, reviewer, api
):
    flock = [entry for entry in read_examples(MANIFEST) if entry.kind != "reference"]
    entries = flock[:: len(flock) // 50][:50]
    truth = {make_clip(MANIFEST.parent / entry.file).id: entry for entry in entries}
    work()
    page = open_page(reviewer)
    page.clock.install()
    page.goto("/admin/")
    for _ in range(10):
        page.keyboard.press("Tab")
        if page.locator("a:focus", has_text="Review queue").count():
            break
    page.keyboard.press("Enter")

    for done in range(50):
        clip = shown_clip(page)
        if done:
            page.wait_for_function(f"document.querySelector('{SHOWN} audio').played.length")
        if done < 49:
            page.wait_for_function("document.querySelector('#cards > :nth-child(2) audio')?.readyState === 4")
        entry = truth[clip.id]
        page.clock.fast_forward(1000)  # Time to listen. The same key twice at once would count as one press.
        if entry.kind != "mimic":
            page.keyboard.press({"non_speech": "s", "human": "h", "noise": "n"}[entry.kind])
        elif entry.word in all_taught:
            page.keyboard.press(str(list(all_taught).index(entry.word) + 1))
        else:
            page.keyboard.press("w")
            page.keyboard.type(entry.word)
            page.keyboard.press("Enter")
    page.locator("#empty").wait_for()

    said = {clip: (entry.kind, entry.word if entry.kind == "mimic" else "") for clip, entry in truth.items()}
    assert {label.clip_id: (label.kind, label.word_text) for label in Label.objects.all()} == said
    assert {item.clip_id: (item.kind, item.word) for item in snapshot(name="Fifty").items.exclude(clip=None)} == said
    assert set(research.listens.values_list("clip", flat=True)) == said.keys()
    kinds = [entry.kind for entry in entries]
    periods = api.get("/api/v1/progress/", {"period": "month"}).json()["periods"]
    assert sum(period["parrot_sounds"] for period in periods) == kinds.count("mimic") + kinds.count("non_speech")
    assert sum(period["mimics"] for period in periods) == kinds.count("mimic")


def test_the_guides_reviewer_and_keys_do_what_it_says(open_page, research, judged, api):
    exec(re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1], {})
    rows = re.findall(r"^\| `([\w+]+)` \| .* \| (?:`(\w+)`|The model's outcome)(, flagged)? \|$", GUIDE, re.MULTILINE)
    assert len(rows) == 9
    for _ in rows:
        judged(0.1)
    page = open_queue(open_page(User.objects.get(email="reviewer@example.com")))
    page.clock.install()

    for key, outcome, flagged in rows:
        clip = shown_clip(page)
        page.clock.fast_forward(1000)
        with page.expect_response(f"**/{clip.id}/label/"):
            page.keyboard.press(key)
            if key == "W":
                page.keyboard.type("shush 2")  # Letters that would label, were they not typed into the box.
                page.keyboard.press("Enter")

        seen = api.get(f"/api/v1/clips/{clip.id}/").json()
        assert (seen["outcome"], seen["inaccurate"]) == (outcome or "no_mimic", bool(flagged)), key
    assert Label.objects.count() == len(rows)


def test_keys_and_undo_work_with_hangul_input_on(open_page, research, judged, reviewer):
    judged(), judged()
    page = open_queue(open_page(reviewer, locale="ko"))
    first = shown_clip(page)

    press_with_hangul_on(page, "KeyN", "ㅜ")
    press_with_hangul_on(page, "KeyZ", "Process")
    page.locator(f"{SHOWN}[data-clip='{first.id}']").wait_for()
    press_with_hangul_on(page, "KeyW", "ㅈ")
    typing = page.context.new_cdp_session(page)
    typing.send("Input.imeSetComposition", {"text": "밥", "selectionStart": 1, "selectionEnd": 1})
    press_with_hangul_on(page, "Enter", "Enter")  # It only ends the syllable.
    typing.send("Input.insertText", {"text": "밥줘"})
    page.keyboard.press("Enter")
    wait_for_status(page, "밥줘")

    assert list(Label.objects.order_by("id").values_list("clip", "kind", "word_text", "undo__reviewer")) == [
        (first.id, "noise", "", reviewer.id),
        (first.id, "mimic", "밥줘", None),
    ]


def test_a_label_that_was_not_saved_brings_its_clip_back(open_page, research, judged, reviewer):
    judged(), judged()
    page = open_queue(open_page(reviewer))
    first = shown_clip(page)

    page.context.set_offline(True)
    page.keyboard.press("n")
    wait_for_status(page, "may not have been saved")
    page.context.set_offline(False)

    assert shown_clip(page) == first
    for _ in range(3):
        page.keyboard.down("h")  # Held down, so that it repeats.
    wait_for_status(page, "Labelled: human")
    assert [label.clip for label in Label.objects.all()] == [first]


@pytest.mark.parametrize("twice", ["click", "key"])
def test_a_double_press_labels_one_clip(open_page, research, judged, reviewer, twice):
    judged(), judged()
    page = open_queue(open_page(reviewer))
    first = shown_clip(page)
    page.clock.set_fixed_time(timezone.now())

    if twice == "click":
        page.locator(f"{SHOWN} [data-kind=noise]").dblclick()
    else:
        page.keyboard.type("nn")
    wait_for_status(page, "Labelled: noise")

    assert shown_clip(page) != first
    assert [label.clip for label in Label.objects.all()] == [first]


@pytest.mark.parametrize("lost", [1, 2])
def test_a_lost_answer_is_asked_for_again_and_never_blocks_a_correction(open_page, research, judged, reviewer, lost):
    judged(), judged()
    page = open_queue(open_page(reviewer))
    first = shown_clip(page)
    page.route("**/label/", lambda route: route.fetch() and route.abort(), times=lost)

    page.keyboard.press("n")
    if lost == 2:
        wait_for_status(page, "may not have been saved")
        with page.expect_response("**/fill/"):
            page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        page.keyboard.press("h")
    wait_for_status(page, f"Labelled: {(kind := 'human' if lost == 2 else 'noise')}")

    assert list(Label.objects.standing().values_list("clip", "kind")) == [(first.id, kind)]


@pytest.mark.parametrize("width", [360, 1280])
def test_keys_stay_in_place_and_undo_and_errors_in_sight(open_page, research, judged, reviewer, api, width):
    disputed = judged(0.9, word="a rather long phrase that a talented parrot might learn to say")
    api.post(f"/api/v1/clips/{disputed.id}/feedback/", {"right": False, "note": "No. " * 60}, format="json")
    judged(gate=0.1), judged()
    page = open_queue(open_page(reviewer, width=width))

    def boxes(selector):
        return [control.bounding_box() for control in page.locator(selector).all()]

    def in_sight(selector):
        return all(0 <= box["y"] <= 800 - box["height"] for box in boxes(selector))

    before = boxes(f"{SHOWN} [data-kind]")
    page.locator(f"{SHOWN} [data-kind=noise]").click()
    wait_for_status(page, "Labelled")
    assert boxes(f"{SHOWN} [data-kind]") == before and in_sight(f"{SHOWN} [data-kind]")

    page.context.set_offline(True)
    page.locator(f"{SHOWN} [data-kind=human]").click()
    wait_for_status(page, "may not have been saved")
    assert boxes(f"{SHOWN} [data-kind]") == before
    page.evaluate("scrollTo(0, 10000)")
    assert in_sight("#labelling [role=status], [data-undo]")


def said_in(clip):
    return [(each.word_text, each.start) for each in (*clip.maybes.all(), *clip.mimics.order_by("start", "word_text"))]


def test_utterances_are_labelled_one_by_one_and_the_others_stay(open_page, research, conversation, reviewer):
    page = open_queue(open_page(reviewer))
    assert page.locator("[data-choose] .review-chip").all_inner_texts() == ["maybe", "match", "match"]

    page.keyboard.press("ArrowRight")
    page.keyboard.press("h")
    wait_for_status(page, "Labelled: human (0.2–0.8 s)")
    assert said_in(conversation) == [("hello", 1.1), ("안녕", 2.0), ("안녕하세요", 2.0)]

    page.keyboard.press("s")
    wait_for_status(page, "Labelled: non-speech (1.1–1.7 s)")
    page.keyboard.press("z")
    wait_for_status(page, "Undone: non-speech")
    page.keyboard.press("i")
    wait_for_status(page, "Labelled: mimic hello (inaccurate, 1.1–1.7 s)")
    page.keyboard.press("m")
    page.locator("#empty").wait_for()

    labels = Label.objects.standing().order_by("id").values_list("kind", "word_text", "start")
    assert list(labels) == [("human", "", 0.2), ("mimic", "hello", 1.1), ("mimic", "안녕하세요", 2.0)]
    assert said_in(conversation) == [("hello", 1.1), ("안녕", 2.0), ("안녕하세요", 2.0)]


def test_a_reviewer_may_leave_a_clip_after_one_utterance(open_page, research, conversation, reviewer):
    page = open_queue(open_page(reviewer))

    page.locator("[data-choose]", has_text="maybe").click()
    page.keyboard.press("m")
    page.keyboard.press("Enter")
    page.locator("#empty").wait_for()

    assert list(Label.objects.values_list("word_text", "start", "end")) == [("hello", 0.2, 0.8)]
    assert conversation.mimics.count() == 4


def test_a_clips_page_follows_its_label_and_the_undo(open_page, research, judged, reviewer):
    clip = judged(0.9)
    page = open_page(reviewer)
    page.goto(reverse("review:clip", args=[clip.id]))
    form = page.locator("#clip_form")

    page.keyboard.press("h")
    form.get_by_text("not a parrot").wait_for()
    form.get_by_text(reviewer.email).wait_for()
    page.keyboard.press("z")

    form.get_by_text("not a parrot").wait_for(state="detached")


def test_the_sidebar_and_filters_open_by_keyboard(open_page, judged, staff):
    judged()
    page = open_page(staff, locale="ko", width=360)
    page.goto(clips := reverse("admin:households_clip_changelist"))

    page.locator("#header-inner [role=button]:visible").first.press("Enter")
    page.locator("#nav-sidebar").wait_for()
    page.goto(clips)
    page.get_by_role("button", name="필터").press("Enter")
    page.locator("#changelist-filter a:focus").wait_for()
