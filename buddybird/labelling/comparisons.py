"""Setting a label beside the models' verdict."""

from uuid import UUID

from buddybird.common.spelling import contains, word_key
from buddybird.households.models import Label
from buddybird.pipeline.annotation import Said, annotate
from buddybird.pipeline.models import Result
from buddybird.review.models import Comparison


def compare(*, clip_id: UUID) -> None:
    """Write the clip's comparison anew. It has none without a verdict, or while staff are unsure."""
    Comparison.objects.filter(clip=clip_id).delete()
    current = Result.objects.filter(clip=clip_id, state=Result.State.CURRENT)
    result = current.select_related("clip__bird", "clip__named_word", "gate__point", "judgement__point").first()
    if not (result and result.gate and (annotation := annotate(result.clip, with_owner=False)).labels):
        return
    # A clip in which the bird said a word is a mimic, whoever else is heard in it.
    label = max(annotation.labels, key=lambda label: (label.kind == Label.Kind.MIMIC, label.id))
    matches = result.judgement.matches if result.judgement else []
    praised = [Said(word_key(each.word), each.score, each.start, each.end) for each in matches]
    upheld = [said for said in praised if any(_says(kept, said) for kept in annotation.matches)]
    heard = word_key(label.word_text) if label.kind == Label.Kind.MIMIC else ""
    found = any(_says(place, said) for place in annotation.labels[label] for said in praised)
    named = result.clip.named_word
    expected = label.word_id is not None and (named is None or named.key == heard or contains(heard, named.key))
    Comparison.objects.create(
        clip_id=clip_id,
        kind=label.kind,
        inaccurate=label.inaccurate,
        outcome=result.outcome,
        word=heard or next((said.text for said in praised), ""),
        recognised=found if heard and (expected or found) else None,
        wrongly_praised=len(upheld) < len(praised),
        species=result.clip.bird.species if result.clip.bird else "",
        gate_id=result.gate.point.version_id,
        judge_id=result.judgement.point.version_id if result.judgement else None,
        judged_at=result.created_at,
    )


def _says(truth: Said, praised: Said) -> bool:
    """A bird that says 안녕하세요 has said 안녕 too."""
    spoken = word_key(truth.text)
    return truth.overlaps(praised) and (spoken == praised.text or contains(spoken, praised.text))
