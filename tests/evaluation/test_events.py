"""The event figures, on detections that are written down and not heard."""

import numpy as np
import pytest
from mir_eval.util import match_events
from scipy.stats import chi2

from buddybird.audio.segment import Segment
from buddybird.corpus.recordings import AnnotatedRecording, TimedLabel
from buddybird.fitting.fitted import Thresholds
from buddybird.manifests import Entry
from evaluation.study.event_rates import held_to_hourly_cap
from evaluation.study.event_tables import event_blocks
from evaluation.study.event_trials import DETECTION, EventTrials
from evaluation.study.events import Events
from evaluation.study.items import Measures
from evaluation.study.matching import Spans, claim_labels
from evaluation.study.praise import compare
from evaluation.study.report import as_rows, figure, find_table, spoken, written
from evaluation.study.scoring import Run
from evaluation.study.trials import Trials

WORDS = ["hello", "안녕", "안녕하세요"]


def recording(*labels, household="a", hours=1.0, species=""):
    timed = tuple(label if isinstance(label, TimedLabel) else TimedLabel(*label) for label in labels)
    return AnnotatedRecording(household, household, 3600 * hours, timed, None, species)


def heard(word, middle, score=0.9, recording=0, confirmed=0):
    return recording, confirmed, WORDS.index(word), middle - 0.4, middle + 0.4, score, score - 0.5, score >= 0.5


def events(recordings, *detections, clips=(), **scores):
    homes = {each.household for each in (*recordings, *clips)}
    references = [Entry(None, "reference", home, word) for home in sorted(homes) for word in WORDS]
    trials = EventTrials(Trials([*references, *clips]), recordings, learning_curve=True)
    return Events(trials, {"detections": np.array(list(detections), DETECTION), **scores})


def counts(found, **choice):
    return {key: (rate.cell.get("hits"), rate.cell.get("cases")) for key, rate in found.rates(**choice).items()}


@pytest.mark.parametrize("seed", range(20))
def test_as_many_are_right_at_every_threshold_as_mir_eval_finds(seed):
    rng = np.random.default_rng(seed)
    starts, lengths, middles = rng.uniform(0, 20, 25), rng.uniform(0.2, 2.5, 25), rng.uniform(0, 22, 30)
    spans = Spans([Segment(start, start + length) for start, length in zip(starts, lengths, strict=True)])

    claimed = claim_labels([spans.at(middle) for middle in middles])

    def outside(centres, moments):
        return np.abs(np.subtract.outer(centres, moments)) - lengths[:, None] / 2

    for best in range(1, 31):
        theirs = match_events(starts + lengths / 2, middles[:best], 0, distance=outside)
        assert sum(label is not None for label in claimed[:best]) == len(theirs)
    pairs = [(label, middle) for label, middle in zip(claimed, middles, strict=True) if label is not None]
    assert len(dict(pairs)) == len(pairs) and all(0 <= at - starts[label] <= lengths[label] for label, at in pairs)


@pytest.fixture
def afternoon():
    said = [("mimic", start, start + 1, "Hello") for start in (10, 20, 30, 40)]
    others = [("human", 50, 51, "hello"), ("human", 60, 61), ("non_speech", 70, 71), ("mimic", 80, 81, "untaught")]
    matches = [heard("hello", at) for at in (10.6, 50.5, 70.5, 80.5, 90)] + [heard("hello", 10.9, 0.6)]
    maybes = [heard("hello", at, 0.4) for at in (10.5, 20.5, 60.5)]
    return events([recording(*said, *others, hours=2)], *matches, heard("안녕", 30.5, 0.7), *maybes)


def test_each_figure_counts_what_it_says(afternoon):
    rates = afternoon.rates()

    assert counts(afternoon) == {
        "recall": (1, 4),
        "false_matches_an_hour": (6, None),
        "people_praised": (1, 2),
        "people_saying_a_word_praised": (1, 1),
        "maybes_an_hour": (3, None),
        "maybes_right": (1, 3),
        "found_or_asked": (2, 4),
        "start_error_ms": (None, 1),
        "end_error_ms": (None, 1),
    }
    false = rates["false_matches_an_hour"].cell
    assert [false["value"], false["low"], false["high"]] == pytest.approx([3, *chi2.ppf([0.025, 0.975], [12, 14]) / 4])
    assert [rates[f"{edge}_error_ms"].value for edge in ("start", "end")] == pytest.approx([200, 0])
    assert [row["start"] for row in afternoon.rows() if row["decision"] == "missed"] == [20, 30, 40]
    causes = find_table(list(event_blocks([("", afternoon)])), "events/false")["rows"]
    assert [count for _cause, count in causes] == [3, 1, 1, 0, 1]


def test_the_served_point_lies_on_the_curve(afternoon):
    chart = find_table(list(event_blocks([("", afternoon)])), "curve")

    [curve], [served] = chart["lines"], chart["marks"]
    points = list(zip(curve["x"], curve["y"], strict=True))
    assert (*served["x"], *served["y"]) == (3, 0.25) and (3, 0.25) in points
    assert points == sorted(points) and (points[0], points[-1]) == ((0, 0), (4, 0.5))
    assert counts(afternoon, least=0.8)["false_matches_an_hour"][0] == 4


def test_what_is_neither_right_nor_wrong_is_not_counted():
    labels = [("mimic", 10, 11, "안녕하세요"), ("mimic", 20, 21, "hello", False), ("unsure", 100, 1900)]
    labels += [("mimic", 30, 30, "hello"), ("mimic", 40, 41, "안녕")]
    detections = [heard("안녕하세요", 10.5), heard("안녕", 10.3), heard("hello", 20.5), heard("hello", 500)]

    found = events([recording(*labels)], *detections, heard("hello", 30.8), heard("안녕하세요", 40.5))

    assert counts(found)["recall"] == (2, 3) and counts(found)["start_error_ms"] == (None, 1)
    assert found.rates()["false_matches_an_hour"].value == 2  # The part of a word, in half an hour.


def test_a_clips_label_is_found_once_and_has_no_timing():
    clips = [Entry(None, "mimic", "a", "hello", "Macaw", file="1"), Entry(None, "human", "a", file="2")]

    found = events([], heard("hello", 1), heard("hello", 5), heard("안녕", 1, recording=1), clips=clips, seconds=[9, 9])

    assert counts(found)["recall"] == counts(found)["people_praised"] == (1, 1)
    assert found.rates()["false_matches_an_hour"].value == pytest.approx(200)
    assert found.rates()["start_error_ms"].estimate is None and list(found.species) == ["Macaw", "Macaw"]


def homes(false_in_each):
    said = [("mimic", start, start + 1, "hello") for start in range(0, 20, 2)]
    kept = [recording(*said, household=str(n), species=["grey", "budgie"][n % 2]) for n in range(len(false_in_each))]
    false = [heard("안녕", 100 + 2 * k, recording=n) for n, count in enumerate(false_in_each) for k in range(count)]
    return events(kept, *false, *(heard("hello", 0.5, recording=n) for n in range(len(kept))))


def test_the_groups_add_up_and_unlike_households_widen_the_interval():
    even, uneven = homes([10] * 6), homes([60, 0, 0, 0, 0, 0])

    assert (
        uneven.rates()["false_matches_an_hour"].cell["high"] > 25 > even.rates()["false_matches_an_hour"].cell["high"]
    )
    report = list(event_blocks([("", uneven)]))
    for group, names in (("species", ["budgie", "grey"]), ("household", [*"012345"]), ("word", WORDS)):
        rows = find_table(report, f"events/{group}")["rows"]
        assert [row[0] for row in rows] == names
        assert [sum(row[column].get("hits", 0) for row in rows) for column in (1, 2)] == [6, 60]
        assert all(row[2]["low"] <= row[2]["value"] < row[2]["high"] for row in rows)


def test_more_false_matches_an_hour_are_worse():
    found = {"live": homes([1, 2, 1, 0]), "candidate": homes([4, 6, 5, 3])}

    _table, worse = compare(Measures(Trials([])), Run("candidate", {}), Run("live", {}), found)

    assert list(map(spoken, worse)) == ["False matches an hour"]


def test_no_point_of_the_learning_curve_is_measured_on_a_confirmed_clip():
    said = [("mimic", start, start + 1, "hello") for start in (0, 10, 20, 30)]
    clips = [Entry(None, "mimic", "a", "hello", file=str(at), recording="a", start=at) for _, at, *_ in said]
    detections = [heard("hello", 0.5, confirmed=count) for count in (0, 1, 3)] + [heard("hello", 30.5, confirmed=3)]

    report = list(event_blocks([("", events([recording(*said)], *detections, clips=clips))]))

    rows = find_table(report, "events/learning")["rows"]
    assert [row[:2] for row in rows] == [[0, 0], [1, 1], [3, 3], [5, ""], [10, ""]]
    assert [(row[2]["hits"], row[2]["cases"], row[3]["hits"]) for row in rows[:3]] == [(0, 1, 0), (0, 1, 0), (1, 1, 0)]
    assert spoken(rows[3][2]) == "too few cases"


@pytest.mark.parametrize(
    ("hours", "rise", "plain", "proven"),
    [(100, 0, 0, True), (7, 0.2, 0, True), (3, 0.4, 0.1, True), (2, 0.4, 0.2, False)],
)
def test_thresholds_rise_until_a_cap_an_hour_is_proven(hours, rise, plain, proven):
    """The 95% bounds on 0, 1, 2 and 3 events are 3.0, 4.7, 6.3 and 7.8."""
    held = held_to_hourly_cap(Thresholds({"a": 1}, {"a": 0}, True), np.array([0.1, 0.4, 0.2, 0.3]), hours, 1)

    assert [held.values["a"] - 1, held.plain["a"]] == pytest.approx([rise, plain], abs=1e-5)
    assert held.proven == proven


def test_the_csv_keeps_counts_and_titles(afternoon):
    header, *rows = as_rows(list(event_blocks([("ours", afternoon)])))

    recall, false = (dict(zip(header, row, strict=True)) for row in rows[:2])
    assert header[:6] == ["table", "row", "column", "value", "low", "high"]
    assert [recall[key] for key in ("title", "column", "hits", "cases")] == ["What owners would be told", "ours", 1, 4]
    assert (false["hits"], false["hours"]) == (6, 2)


@pytest.mark.parametrize(
    ("value", "shown"), [(0.999971, "0.9999710"), (1 - 2e-12, "0.99999999999800"), (0.21544, "0.2154")]
)
def test_a_threshold_is_told_from_one(value, shown):
    assert spoken(figure(value, ".4g")) == written(value) == shown


def test_a_household_of_several_species_lends_none_to_its_people():
    clips = [Entry(None, "non_speech", "a", species=name, file=name) for name in ("Macaw", "Grey")]

    found = events([], clips=[*clips, Entry(None, "human", "a", file="person")], seconds=[1, 1, 1])

    assert list(found.species) == ["Macaw", "Grey", ""]
