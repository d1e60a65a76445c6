from django.http import HttpResponse
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.staff.cards import card_of_trial
from buddybird.staff.forms import TrialForm
from buddybird.staff.rerunning import try_file
from buddybird.staff.views.access import HEAR, StaffRequest, admin_page, staff_with


@staff_with(HEAR)
def trial(request: StaffRequest) -> HttpResponse:
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form = TrialForm(*sent, chosen=request.POST.get("word") or request.GET.get("word", ""))
    card = None
    if form.is_valid():
        given = form.cleaned_data
        samples, reference = given["audio"].samples, given["reference"] and given["reference"].samples
        try:
            card = card_of_trial(try_file(samples=samples, word=given["word"], reference=reference), samples)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    return admin_page(request, "review/trial.html", _("Try a file"), form=form, card=card)
