import numpy as np
import pytest

from buddybird.manifests import Entry
from evaluation.study.adoption import Contender, adopt
from evaluation.study.gate_tables import GateScores
from evaluation.study.items import Measures
from evaluation.study.praise import compare, pipeline_rates, right_praise
from evaluation.study.protocols import cross_validate, folds_of, splits
from evaluation.study.report import spoken
from evaluation.study.scoring import Run
from evaluation.study.trials import Trials, without_species


def entry(kind, household="a", word="", **more):
    return Entry(None, kind, str(household), word, **more)


def test_containment_and_bad_pronunciation_stay_out_of_item_3():
    references = [entry("reference", word=word) for word in ("안녕", "안녕하세요", "Hello")]
    said = [("안녕", True), ("안녕하세요", True), (" HELLO", True), ("안녕", False), ("untaught", True)]
    trials = Trials(references + [entry("mimic", word=word, accurate=accurate) for word, accurate in said])

    def against(word):
        column = trials.words.index(word)
        return [[name for name, mask in trials.relations.items() if mask[row, column]] for row in range(5)]

    assert against("안녕") == [["positive"], ["extended"], ["other_word"], ["inaccurate"], ["other_word"]]
    assert against("안녕하세요") == [["partial"], ["positive"], ["other_word"], [], ["other_word"]]
    assert against("Hello")[2] == ["positive"]


def test_pooled_references_never_come_from_the_clips_household():
    trials = Trials([entry("reference", home, word) for home in "abc" for word in ("x", "x", "y")])

    pools = trials.pools("a")

    chosen = {pool: sorted(trials.references[i].word for i in np.flatnonzero(mask)) for pool, mask in pools.items()}
    assert chosen == {"pooled": [*"xxxxyy"], "own": [*"xxy"], "1": [*"xy"], "3": [*"xxx"], "5": []}
    assert not any((mask & pools["own"]).any() for pool, mask in pools.items() if pool != "own")


def test_a_species_leaves_with_its_households_references():
    entries = [entry("reference", "a"), entry("mimic", "a", species="Macaw"), entry("reference", "b"), entry("human")]

    assert without_species(entries, ["macaw"]) == entries[2:]


def test_means_are_over_words_with_thirty_positives():
    words = ["common"] * 30 + ["rare"] * 29
    clips = [entry("mimic", n % 4, word) for n, word in enumerate(words)] + [entry("non_speech", n) for n in range(8)]
    measures = Measures(Trials([entry("reference", word="common"), entry("reference", word="rare"), *clips]))
    scores = measures.trials.relations["positive"] * np.array([1.0, -1.0])

    found = measures.overall(Run("", {"pooled": scores}), "pooled")

    assert (found["4b"][0], found["1"][0]) == (1, pytest.approx((30 + 0) / 59))


def contender(name, milliseconds=10, servable=True, full=None, **values):
    """Each figure moves by ±0.05 over the resamples, and by a little noise of its own."""
    rng = np.random.default_rng(list(name.encode()))
    wobble = np.r_[0, np.linspace(-0.05, 0.05, 200) + rng.normal(0, 0.01, 200)]
    items = {key: values.get(word, 0.7) + wobble for key, word in {"4b": "b", "3": "three", "recall": "recall"}.items()}
    modes = {"full": items | ({"4b": full + wobble} if full else {}), "subsequence": items}
    return Contender(name, servable, milliseconds, modes)


@pytest.mark.parametrize(
    ("rival", "ours", "reason"),
    [
        ({}, {"b": 0.9}, "ours wins on pooled 4b"),
        ({"b": 0.71}, {"three": 0.9}, "ours wins on item 3"),
        ({"b": 0.71}, {"recall": 0.9}, "ours wins on recall"),
        ({"b": 0.71}, {"milliseconds": 5}, "ours wins on cost"),
        ({"b": 0.9, "servable": False}, {}, "The licence of rival forbids"),
        ({"full": 0.6, "three": 0.9}, {}, "rival is beaten by ours in full mode"),
    ],
)
def test_the_adoption_rule(rival, ours, reason):
    adopted, reasons = adopt([contender("rival", **rival), contender("ours", **ours)])

    assert adopted == "ours"
    assert any(reason in spoken(sentence) for sentence in reasons)


def served_run(trials, recognised, squawks_praised):
    kinds, number = trials.kinds, np.arange(len(trials.clips))
    scores = dict.fromkeys(["pooled", "own"], np.zeros((len(kinds), 0)))
    scores |= dict.fromkeys(["recognised", "recognised_named"], (number % 10 < 10 * recognised) * 1.0)
    praised = (kinds == "non_speech") & (number % 100 < 100 * squawks_praised)
    scores |= dict.fromkeys(["false_praise", "false_praise_untaught"], praised * 1.0)
    return Run(f"{recognised} {squawks_praised}", scores | {"gate_passed": number >= 0})


@pytest.fixture
def crowd():
    return Measures(Trials([entry(kind, n // 100, "x") for kind in ("mimic", "non_speech") for n in range(500)]))


def test_right_praise_counts_25_squawks_a_mimic(crowd):
    cell = right_praise(crowd, pipeline_rates(crowd, served_run(crowd.trials, 0.5, 0.01)))

    assert cell["value"] == pytest.approx(0.5 / (0.5 + 25 * 0.01))


def test_more_false_praise_is_worse_even_with_more_recall(crowd):
    live, eager = served_run(crowd.trials, 0.5, 0.01), served_run(crowd.trials, 0.9, 0.05)

    assert [spoken(name) for name in compare(crowd, eager, live)[1]] == ["False praise: non-speech"]
    assert compare(crowd, live, live)[1] == []


def test_with_one_household_any_loss_counts_as_worse():
    home = Measures(Trials([entry("mimic", word="x")] * 20))

    worse = compare(home, served_run(home.trials, 0.4, 0), served_run(home.trials, 0.5, 0))[1]

    assert spoken(worse[0]) == "Mimics recognised (too few households to be sure)"


@pytest.fixture
def aviary():
    birds = [
        entry("non_speech", n % 5, species=f"species {n % 3}", individual=f"bird {n % 6}", source=f"site:{n % 7}")
        for n in range(42)
    ]
    people = [entry("human", n % 5) for n in range(30)]
    return birds + people + [entry("noise", n % 5, source=f"noises:{n % 4}") for n in range(20)]


@pytest.mark.parametrize("protocol", ["species", "individual"])
def test_nothing_that_is_held_out_is_trained_on(aviary, protocol):
    folds = list(splits(aviary, protocol, folds_of(aviary, protocol)))

    def marks(mask):
        clips = [aviary[index] for index in np.flatnonzero(mask)]
        homes = {clip.household for clip in clips if clip.kind == "human"}
        return homes | {mark for clip in clips for mark in (getattr(clip, protocol), clip.source) if mark}

    assert (sum(held for _, held in folds) == 1).all()
    assert not any(marks(train) & marks(held) for train, held in folds)


def test_leaving_a_species_out_shows_what_stratified_folds_hide():
    clips = [entry("non_speech", n, species="odd" if n < 20 else f"usual {n % 2}") for n in range(60)]
    clips += [entry("human", n) for n in range(60)]
    embeddings = np.random.default_rng(0).normal(0, 0.1, (120, 2)) + np.repeat(
        [[-0.5, 1], [1, 0], [0, 0]], [20, 40, 60], 0
    )

    honest, hopeful = (cross_validate(clips, embeddings, name, 1.0).scores[:20] for name in ("species", "stratified"))

    assert honest.mean() < 0.5 < hopeful.mean()
    assert cross_validate(clips[:20] + clips[60:], np.ones((80, 2)), "species", 1.0) is None


def test_a_cap_is_unproven_with_too_few_people():
    def cut(people):
        measures = Measures(Trials([entry("human", n) for n in range(people)]), resamples=1)
        return GateScores(measures, np.linspace(0, 0.5, people)).threshold({"human": 0.02})

    assert not cut(100).proven and cut(100).bounded > 0.5 > cut(100).plain
    assert cut(1000).proven and 0.5 > cut(1000).bounded > cut(1000).plain
