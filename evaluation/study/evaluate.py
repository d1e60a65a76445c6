"""A whole evaluation in one call, for `buddybird evaluate` and for Python."""

import os
import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from buddybird.common.spelling import word_key
from buddybird.corpus.reading import read_corpus
from buddybird.corpus.recordings import AnnotatedRecording, LabelledCorpus
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.presets import PAIRED, parse_encoder
from buddybird.engine.defaults import default_engine, new_judge, shipped_gate
from buddybird.engine.engine import Engine
from buddybird.engine.saved import SavedModel, load_model, save_model
from buddybird.fitting.examples import Progress, progress_bar, quietly
from buddybird.fitting.parallel import in_parallel, using_cores
from buddybird.manifests import Entry
from evaluation.study.evaluation import Evaluation
from evaluation.study.event_trials import DETECTION, EventTrials
from evaluation.study.events import Events
from evaluation.study.recipe import RecipeScorer, recipe_runs
from evaluation.study.scoring import Cache, Run, score_clips, uncached
from evaluation.study.served import ServedScorer
from evaluation.study.trials import Trials, recordings_without_species, without_species
from judging.scorers import SCORER_TITLES
from judging.shipped import DEFAULT_ENCODER

Labelled = str | os.PathLike[str] | LabelledCorpus

# A process takes seconds to load its models, and this much memory with its share of the work.
CLIPS_A_PROCESS, BYTES_A_PROCESS = 150, 10**9
# The work of a fit on no labels at all, and of a second of a long recording, in clips.
FIT_CLIPS, CLIPS_A_SECOND = 1500, 0.2


def evaluate(
    test: Labelled,
    *,
    fit: Labelled | None = None,
    model: str | os.PathLike[str] | SavedModel | None = None,
    save: str | os.PathLike[str] | None = None,
    encoder: str | None = None,
    scorer: str = "dtw",
    recipe: str | None = None,
    exclude_species: Collection[str] = (),
    synthetic_references: bool = False,
    learning_curve: bool | None = None,
    every_trial: bool = False,
    processes: int | None = None,
) -> Evaluation:
    """Measures the engine on `test`: a manifest, a folder of labelled recordings, or what `read_corpus` gave.

    The result prints as a report, and has `summary()`, `to_frame()` and `save(path)`. By default, the engine is
    the one that a new installation serves. Bad input raises ValueError.

    fit: labelled recordings of other households, on which to fit a gate and a judge first.
    model: a saved model to measure.
    save: where to write the fitted model, before it is measured.
    encoder: `PRESET[:LAYER][+buddybird]`. scorer: `dtw` or `hmm`, for `fit`.
    recipe: `published` measures the study's recipe, and no engine.
    exclude_species: left out of both sides, with their households' references.
    synthetic_references: speaks each word, in place of its recorded references.
    learning_curve: listens again after 1, 3, 5 and 10 confirmed clips; by default, where there are long recordings.
    every_trial: the judge also scores people and noises, which no figure needs, for `trial_rows`.
    processes: by default, one for each core that there is work and memory for.
    """
    _check_options(fit=fit, model=model, save=save, encoder=encoder, scorer=scorer, recipe=recipe, processes=processes)
    saved = model if model is None or isinstance(model, SavedModel) else load_model(model)
    species = [exclude_species] if isinstance(exclude_species, str) else exclude_species
    corpus, *others = _without_species([_read(source) for source in ((test, fit) if fit else (test,))], species)
    dev = others[0] if others else None
    entries, notes = corpus.entries, [*corpus.notes, *(dev.notes if dev else ())]
    if synthetic_references:
        from evaluation.study.synthetic import with_synthetic_references

        entries = with_synthetic_references(entries)
    if recipe:
        from evaluation.study.hardware import use_gpu_if_any

        use_gpu_if_any()
        chosen = Encoder.named(encoder or DEFAULT_ENCODER, "float32").frozen
        with progress_bar("Scoring") as progress:
            measured = evaluate_recipe(entries, chosen, progress=progress)
        return replace(measured, notes=[f"The published recipe on {chosen.title}", *notes])
    _event_trials(entries, corpus.recordings, learning_curve)  # Refuses now what would be refused after the fit.
    with using_cores(processes or _processes_for(corpus, dev)):
        if dev:
            from evaluation.study.fitting import fit_engine

            data = "labelled recordings" if isinstance(fit, LabelledCorpus) else Path(fit or "").resolve().name
            engine = fit_engine(dev.entries, data=data, encoder=encoder, scorer=scorer, warn=notes.append)
            saved = SavedModel(engine, households=sorted({entry.household for entry in dev.entries}))
            if not (engine.gate_thresholds.proven and engine.judge_thresholds.proven):
                notes.append("The fit saw too few negatives to prove its caps, so it takes the strictest thresholds.")
            if save:
                save_model(save, saved)
                notes.append(f"The fitted model is saved as {save}")
        saved = saved or SavedModel(default_engine(shipped_gate(), new_judge(encoder, partial(print, file=sys.stderr))))
        with progress_bar("Scoring") as progress:
            measured = evaluate_engine(
                entries,
                saved.engine,
                recordings=corpus.recordings,
                learning_curve=learning_curve,
                every_trial=every_trial,
                progress=progress,
            )
    tested = {entry.household for entry in entries} | {recording.household for recording in corpus.recordings}
    if shared := tested & set(saved.households):
        notes.append(f"Not a fair test: it was fitted on the households {', '.join(sorted(shared))}.")
    return replace(measured, model=saved, notes=[*measured.notes, *notes])


def evaluate_recipe(
    entries: Sequence[Entry], encoder: Encoder, *, cache: Cache = uncached, progress: Progress = quietly
) -> Evaluation:
    """The published recipe, in both modes."""
    trials = Trials(entries)
    if not trials.clips:
        raise ValueError("There is no clip to judge: every recording is a reference.")
    if not trials.references:
        raise ValueError("There is no reference to align the clips with.")
    scorer = RecipeScorer([encoder], trials, cache)
    return Evaluation(trials, list(recipe_runs(score_clips(scorer, trials.clips, progress), scorer.costs())))


def evaluate_engine(
    entries: Sequence[Entry],
    engine: Engine,
    *,
    recordings: Sequence[AnnotatedRecording] = (),
    learning_curve: bool | None = None,
    every_trial: bool = False,
    cache: Cache = uncached,
    progress: Progress = quietly,
) -> Evaluation:
    """A gate and a judge, as they would be served."""
    events = _event_trials(entries, recordings, learning_curve)
    trials, scorer = events.trials, ServedScorer(engine, events, cache, every_trial=every_trial)
    scorer.prepare(progress)
    scores = score_clips(scorer, trials.clips, progress)
    heard = in_parallel(scorer.hear_recording, range(len(events.recordings)), progress)
    scores["detections"] = np.concatenate([scores.get("detections", np.empty(0, DETECTION)), *heard])
    run = Run(engine.judge.encoder.title, scores, scorer.cost() if trials.clips else None)
    notes = [f"Gate: {engine.gate.title}", f"Judge: {engine.judge.title}"]
    return Evaluation(trials, [run], Events(events, scores), SavedModel(engine), notes)


def _event_trials(
    entries: Sequence[Entry], recordings: Sequence[AnnotatedRecording], learning_curve: bool | None
) -> EventTrials:
    wanted = bool(recordings) if learning_curve is None else learning_curve
    events = EventTrials(Trials(entries), recordings, learning_curve=wanted)
    if recordings and not events.recordings:
        raise ValueError("No household of the long recordings has a reference, so there is no word to listen for.")
    if not (events.trials.clips or recordings):
        raise ValueError("There is no clip to judge: every recording is a reference.")
    return events


def _check_options(
    *,
    fit: object,
    model: object,
    save: object,
    encoder: str | None,
    scorer: str,
    recipe: str | None,
    processes: int | None,
) -> None:
    if encoder:
        parse_encoder(encoder.lower().strip().removesuffix(PAIRED))
    faults = {
        f"Unknown scorer {scorer!r}. Choose from: {', '.join(SCORER_TITLES)}.": scorer not in SCORER_TITLES,
        f"Unknown recipe {recipe!r}. The only one is 'published'.": recipe not in (None, "published"),
        "The published recipe fits nothing: give --fit or --recipe, not both.": fit and recipe,
        "A saved model is measured as it is: give no --fit, --recipe or --encoder with it.": model
        and (fit or recipe or encoder),
        "A new installation serves the dtw scorer; another needs --fit.": scorer != "dtw" and not fit,
        "Only a fitted model is saved: --save needs --fit.": save and not fit,
        "--processes must be at least 1.": processes is not None and processes < 1,
    }
    if message := next((message for message, holds in faults.items() if holds), None):
        raise ValueError(message)
    if isinstance(save, str | os.PathLike):
        check_writable(Path(save))


def check_writable(path: Path) -> None:
    """Before the work, which may take an hour."""
    if path.is_dir() or not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: it must be a file in a folder that exists and may be written to.")


def _read(source: Labelled) -> LabelledCorpus:
    if isinstance(source, LabelledCorpus):
        return source
    with progress_bar("Reading") as progress:
        return read_corpus(source, progress=progress)


def _without_species(sides: Sequence[LabelledCorpus], species: Collection[str]) -> list[LabelledCorpus]:
    known = {entry.species for side in sides for entry in side.entries}
    known = (known | {recording.species for side in sides for recording in side.recordings}) - {""}
    if unknown := [name for name in species if word_key(name) not in map(word_key, known)]:
        raise ValueError(f"No recording is of {unknown[0]!r}. The species are: {', '.join(sorted(known)) or 'none'}.")
    return [
        replace(
            side,
            entries=without_species(side.entries, species),
            recordings=recordings_without_species(side.recordings, species),
        )
        for side in sides
    ]


def _processes_for(corpus: LabelledCorpus, dev: LabelledCorpus | None) -> int:
    import psutil
    from joblib import cpu_count

    work = len(corpus.entries) + CLIPS_A_SECOND * sum(recording.seconds for recording in corpus.recordings)
    work += FIT_CLIPS + len(dev.entries) if dev else 0
    return max(1, min(cpu_count(), int(work // CLIPS_A_PROCESS), psutil.virtual_memory().available // BYTES_A_PROCESS))
