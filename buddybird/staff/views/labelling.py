"""The labelling screen, and the requests that its keys make."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from buddybird.common.admin import seconds_between
from buddybird.common.refusal import Refusal
from buddybird.households.models import Clip, Label
from buddybird.households.species import species_name
from buddybird.pipeline.annotation import labels_in_force
from buddybird.review.listening import consented
from buddybird.review.models import QueueItem, Reason
from buddybird.staff import assignment, cards
from buddybird.staff.forms import StretchLabelForm
from buddybird.staff.views.access import HEAR, LABEL, StaffRequest, admin_page, staff_with

# The clip on the screen, and two that are loaded behind it.
ASSIGNED_AT_ONCE = 3
TURN = "review_turn"


def answers_keys(view: Callable[..., dict[str, Any]]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def answer(request: StaffRequest, **arguments: Any) -> HttpResponse:
        try:
            return JsonResponse(view(request, **arguments))
        except Refusal as refusal:
            return JsonResponse({"code": refusal.code, "message": str(refusal)}, status=409)

    return staff_with(HEAR, LABEL)(require_POST(answer))


@staff_with(HEAR, LABEL)
def queue_page(request: StaffRequest) -> HttpResponse:
    return admin_page(request, "review/queue.html", _("Review queue"), **depth_context())


@answers_keys
def assign_clips(request: StaffRequest) -> dict[str, Any]:
    """The ids of the clips that the browser should hold, in order, and cards for those that it lacks."""
    loaded = request.POST.getlist("have")
    if not loaded:  # A page that has just opened starts with what is most urgent now.
        assignment.release(reviewer=request.user)
    held = assignment.renew(reviewer=request.user)
    kept = [item for item in held if str(item.pk) in loaded]
    while len(held) < ASSIGNED_AT_ONCE:
        turn = request.session.get(TURN, 0) + 1
        if not (item := assignment.take(reviewer=request.user, turn=turn)):
            break
        request.session[TURN] = turn
        held.append(item)
    held.sort(key=lambda item: item.reason != Reason.DISPUTED)
    return {
        "held": [item.pk for item in held],
        "cards": [render_card(request, item.pk, item.reason) for item in held if item not in kept],
        "depth": render_to_string("review/depth.html", depth_context()),
    }


@answers_keys
def label(request: StaffRequest, pk: UUID) -> dict[str, Any]:
    if not (clip := Clip.objects.filter(pk=pk).first()):
        raise Refusal("gone", _("This clip has been deleted."))
    form = StretchLabelForm(request.POST)
    if not form.is_valid():
        raise Refusal("invalid", " ".join(str(error) for errors in form.errors.values() for error in errors))
    from_queue = "queued" in request.POST
    given = assignment.label_clip(reviewer=request.user, clip=clip, from_queue=from_queue, **form.cleaned_data)
    return {"message": _("Labelled: %(label)s") % {"label": in_words(given)}, "label": str(given)}


@answers_keys
def undo(request: StaffRequest, pk: UUID | None = None) -> dict[str, Any]:
    undone = assignment.undo_latest(reviewer=request.user, clip_id=pk)
    item = None if pk else QueueItem.objects.filter(pk=undone.clip_id).first()
    card = render_card(request, undone.clip_id, item.reason, undone.start) if item else None
    return {"message": _("Undone: %(label)s") % {"label": in_words(undone)}, "card": card}


@staff_with(HEAR)
@require_GET
def alignment(request: StaffRequest, pk: UUID, number: int) -> HttpResponse:
    """A picture of its own, because it runs the encoder, and labelling should not wait for that."""
    if not (picture := cards.stored_alignment(get_object_or_404(Clip, pk=pk), number)):
        raise Http404
    return HttpResponse(picture, "image/svg+xml")


def render_card(request: StaffRequest, clip_id: UUID, reason: str = "", chosen_start: float | None = None) -> str:
    """With `chosen_start`, the keys label the utterance that starts there."""
    related = ["household", "bird", "named_word", "label__reviewer", "feedback"]
    if not (clip := Clip.objects.select_related(*related).filter(pk=clip_id).first()):
        return ""
    card = cards.card_of_clip(clip)
    words = cards.words_of(clip, card)
    context = {
        "clip": clip,
        "card": card,
        "species": clip.bird and species_name(clip.bird.species),
        "reason": reason and Reason(reason).label,
        "labels": [(in_words(label), label.reviewer) for label in labels_in_force(clip) or filter(None, [clip.label])],
        "can_label": bool(clip.audio) and consented(clip) and request.user.has_perm(LABEL),
        "words": words,
        "keyed_words": words[: cards.WORD_KEYS],
        "likeliest": card.best.utterance.word if card.best else clip.named_word,
        "chosen": next((each for each in card.shown if each.utterance.start == chosen_start), None),
    }
    return render_to_string("review/clip.html", context)


def depth_context() -> dict[str, Any]:
    counts = assignment.depth()
    withheld = counts.pop("withheld")
    names = dict(Reason.choices) | {Reason.MAYBE: _("with a maybe"), Reason.RANDOM: _("open to the random draw")}
    return {"lanes": [(names[lane], count) for lane, count in counts.items()], "withheld": withheld}


def in_words(given: Label) -> str:
    stretch = None if given.start is None or given.end is None else seconds_between(given.start, given.end)
    details = [_("inaccurate") if given.inaccurate else None, stretch]
    return f"{given} ({', '.join(filter(None, details))})" if any(details) else str(given)
