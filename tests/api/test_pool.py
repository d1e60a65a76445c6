import pytest

from buddybird.accounts.consent import set_consent
from buddybird.enrolment.vocabulary import choose_vocabulary, vocabulary_for
from buddybird.households.models import Clip, Household, Reference, Word
from buddybird.households.pool import POOL_SIZE, offer_to_pool
from buddybird.practice.demo import demo_clips, demo_references


@pytest.fixture
def serving(word, make_clip):
    """The references that serve the word, and the strangers' that it is offered."""
    clip = make_clip()

    def ids():
        vocabulary = choose_vocabulary(clip)
        takes = vocabulary.words[0].references, [offer.take for offer in vocabulary.offers]
        return tuple([take.reference_id for take in each] for each in takes)

    return ids


def add(word, count=1, **fields):
    added = [Reference.objects.create(word=word, duration=1, takes=[[0, 1]], **fields).id for _ in range(count)]
    offer_to_pool(word)
    return added


def neighbour(text="안녕", sharing=True, **fields):
    return Household.objects.create(sharing=sharing).words.create(text=text, **fields)


def test_presets_add_to_synthetic_references_and_strangers_are_offered_until_the_household_records(word, serving):
    add(neighbour(sharing=False), 5)
    add(neighbour("hello"), 5)
    add(neighbour(), origin="synthetic")
    add(neighbour(), warnings=["clipped"])
    shared = [reference for _ in range(8) for reference in add(neighbour(" 안녕"), 5)]
    assert serving() == ([], [])  # There is nothing to compare them with.

    preset, synthetic = add(Word.objects.create(text="안녕"), 2), add(word, 2, origin="synthetic")
    assert serving() == (synthetic + preset, shared[:POOL_SIZE])
    assert Reference.objects.filter(pool_key="안녕").count() == POOL_SIZE + 2

    own = add(word)
    assert serving() == (own, [])


def test_only_the_words_language_serves_it_however_many_share_another(api, word, serving):
    synthetic = add(word, origin="synthetic")
    foreign_preset = add(Word.objects.create(text="안녕", language="fr"))
    foreign = [reference for _ in range(4) for reference in add(neighbour(language="fr"), 5)]
    native = add(neighbour(language="ko-KR"))
    assert serving() == (synthetic, native)

    api.patch(f"/api/v1/words/{word.id}/", {"language": "fr"})
    assert serving() == (synthetic + foreign_preset, foreign[:-1])


def test_others_step_in_when_a_lender_withdraws_or_deletes(word, serving, django_capture_on_commit_callbacks):
    add(word, origin="synthetic")
    lenders = [neighbour() for _ in range(8)]
    shared = [reference for lender in lenders for reference in add(lender, 5)]

    with django_capture_on_commit_callbacks(execute=True):
        for lender in lenders[:2]:
            set_consent(household=lender.household, sharing=False)
        assert serving()[1] == shared[10:30]
        for lender in lenders[2:4]:
            lender.delete()
    assert serving()[1] == shared[20:]

    Household.objects.update(sharing=False)  # Past every signal: consent is checked at each use.
    assert serving()[1] == []


@pytest.fixture
def mine(household, make_reference, demo_mimic):
    """A typed word, for whose synthetic references the flock's stand in."""
    word = household.words.create(text=demo_mimic.word)
    for path in demo_references()[word.text]:
        make_reference(word, path, origin="synthetic")
    return word


def test_a_strangers_wrong_recording_changes_no_verdict(mine, make_clip, make_reference, demo_mimic, work):
    another_word = next(clip for clip in demo_clips() if clip.outcome == "mimic" and not clip.word)

    def verdicts():
        clips = [make_clip(clip.path, named_word=mine) for clip in (demo_mimic, another_word)]
        work()
        return [Clip.objects.values_list("outcome", "score").get(id=clip.id) for clip in clips]

    before = verdicts()
    for text in demo_references().keys() - {mine.text}:
        make_reference(neighbour(mine.text), demo_references()[text][0])

    assert verdicts() == before
    assert [outcome == "mimic" for outcome, _score in before] == [True, False]


def test_a_strangers_right_recording_adds_and_is_never_shown(api, mine, make_clip, make_reference, demo_mimic, work):
    path = next(clip.path for clip in demo_clips() if (clip.word, clip.outcome) == (mine.text, "not_parrot"))
    lent = make_reference(neighbour(mine.text.upper()), path)
    clip = make_clip(demo_mimic.path, named_word=mine)
    work()

    vocabulary = vocabulary_for(clip)
    own = list(mine.references.values_list("id", flat=True))
    assert [take.reference_id for take in vocabulary.words[0].references] == [*own, lent.id]
    assert [take.reference_id for take in vocabulary.people] == own
    assert api.get(f"/api/v1/clips/{clip.id}/").json()["outcome"] == "mimic"
    paths = ["clips/", "words/", "presets/", "progress/", f"words/{mine.id}/references/"]
    seen = "".join(api.get(f"/api/v1/{path}").text for path in paths)
    assert str(lent.id) not in seen
    assert api.get(f"/api/v1/words/{mine.id}/references/{lent.id}/audio/").status_code == 404


def test_a_preset_needs_no_recording_and_wakes_the_clips_that_waited(api, word, judged, make_reference):
    other = judged("no_reference", named_word=word.household.words.create(text="잘 자"))
    judged("no_reference", named_word=word)
    assert not api.get(f"/api/v1/words/{word.id}/").json()["ready"]

    for text in (word.text, "사랑해"):
        make_reference(Word.objects.create(text=text))

    assert Clip.objects.get(status="done") == other
    assert [preset["text"] for preset in api.get("/api/v1/presets/").json()["results"]] == ["안녕", "사랑해"]
    unnamed = judged("no_reference")
    added = api.post("/api/v1/words/", {"text": "사랑해"}).json()
    assert (added["preset"], added["ready"], added["reference_count"]) == (True, True, 0)
    assert Clip.objects.get(id=unnamed.id).status == "queued"
