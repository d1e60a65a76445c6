"""Every admin page, picker and action, for each kind of staff. Only the right status passes."""

import html
import re
from collections import deque
from urllib.parse import parse_qsl, urljoin, urlsplit

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Group
from django.urls import resolve, reverse

from buddybird.households.models import Label, Word
from buddybird.labelling.feedback import give_feedback
from buddybird.labelling.labels import add_label
from buddybird.pipeline.models import Result
from buddybird.registry.models import Promotion
from buddybird.review.listening import log_listen
from buddybird.voices.models import Prompt, Voice
from evaluation.datasets.freezing import snapshot
from evaluation.models import Job, LiveModel
from evaluation.study.report import chart, clips, figure, line, note, table
from gating.models import GateResult
from judging.models import Judgement

ADDED = {"bird", "dataset", "group", "household", "modelversion", "presetword", "thresholdpolicy", "user", "word"}
DELETED = ADDED - {"modelversion", "thresholdpolicy"} | {"clip", "job", "reference"}


def page_of(model, name, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{name}", args=args)


@pytest.fixture
def installation(research, owner, housemate, staff, judged, word, make_reference, points):
    """A row in every table that the admin shows."""
    make_reference(word), make_reference(Word.objects.create(text="hello"))
    clip, disputed = judged(0.9), judged(0.9, word="a rather long phrase that a talented parrot might learn to say")
    add_label(clip=clip, kind="mimic", word=word.text, reviewer=staff)
    give_feedback(clip=disputed, user=owner, right=False, note="That was me.")
    log_listen(user=staff, recording=clip, in_part=False)
    Promotion.objects.create(kind="judge", point=points.judge_point, reason="A new installation.")
    voice = Voice.objects.create(version=points.judge_point.version, speaker="Ann", phrases_cer=1, passed=True)
    Prompt.objects.create(word=word, voice=voice, duration=1)
    dataset = snapshot(name="Today")
    worst = clips(word.text, [str(dataset.items.get(clip=clip).pk)], [0.9])
    curve = chart("lines", "ROC", x="False", y="True", lines=[line("live", [0, 1], [0, 1])])
    report = [note("A note."), table("words", "By word", ["Word", "AUC"], [[worst, figure(0.5)]]), curve]
    Job.objects.create(kind="judge", title="mfcc", dataset=dataset, state="done", report=report)
    Job.objects.create(kind="judge", title="waiting", dataset=dataset)
    assert all(model.objects.exists() for model in admin.site._registry)


def crawl(visit, *unlinked):
    """Follow links from the first page: one for each view, and one for each of its filters and orders."""
    waiting, seen = deque(["/admin/", *unlinked]), set()
    while waiting:
        parts = urlsplit(address := waiting.popleft())
        query = sorted(parse_qsl(parts.query)) if "_changelist_filters" not in address else []
        match = resolve(parts.path)
        if len(query) < 2 and (kind := (match.view_name, match.kwargs.get("kind"), *query)) not in seen:
            seen.add(kind)
            links = re.findall(r'<a [^>]*?href="([/?][^"#]*)', visit(address), re.DOTALL)
            waiting += [urljoin(address, html.unescape(link)) for link in links if link.startswith(("?", "/admin"))]
    return {name for name, *_rest in seen}


@pytest.mark.parametrize(
    ("group", "closed"),
    [
        ("Reviewers", {"household", "user"}),
        ("Researchers", {"household", "user", "bird", "word"}),
        ("Promoters", set()),
    ],
)
def test_the_links_that_a_group_is_shown_open_for_it(installation, client, django_user_model, group, closed):
    """Django links a row's foreign keys whoever reads them. Those to the `closed` tables must be refused."""
    user = django_user_model.objects.create_user("member@example.com", is_staff=True)
    user.groups.add(Group.objects.get(name=group))
    client.force_login(user)
    statuses = {}

    def visit(address):
        response = client.get(address, follow=True)
        statuses[address] = response.status_code
        is_list_again = "?" in address  # Its links are those of the plain list.
        return "" if is_list_again or "html" not in response["Content-Type"] else response.text

    assert len(crawl(visit)) > 10
    refused = {
        resolve(urlsplit(address).path).url_name: status for address, status in statuses.items() if status != 200
    }
    assert refused == {f"households_{name}_change": 403 for name in closed}


@pytest.mark.browser
def test_every_page_opens_in_a_browser_and_fits_a_phone_and_a_laptop(open_page, installation, staff):
    page = open_page(staff, locale="ko", width=360)
    faults, widths = [], [1280, 360]
    page.on("response", lambda response: response.status >= 400 and faults.append((response.url, response.status)))

    def visit(address):
        if "?" in address or "/report." in address:
            assert page.request.get(address).status == 200, address
            return ""
        page.goto(address)
        widths.reverse()  # The page was laid out at the one that came last.
        for width in widths:
            page.set_viewport_size({"width": width, "height": 800})
            if page.evaluate("document.documentElement.scrollWidth") > width:
                faults.append((address, f"wider than {width}"))
        return page.content()

    reached = crawl(visit, *(page_of(model, "changelist") for model in (GateResult, Judgement, Result)))

    assert faults == []
    for model in admin.site._registry:
        page_name = "changelist" if model is LiveModel else "change"
        assert f"admin:{model._meta.app_label}_{model._meta.model_name}_{page_name}" in reached


def test_each_page_of_each_model_has_the_right_status(installation, client, staff):
    client.force_login(staff)

    for model in admin.site._registry:
        name, row = model._meta.model_name, model.objects.all()
        row = row.get(household=None) if name == "presetword" else row.first()
        expected = {
            page_of(model, "changelist"): 200,
            page_of(model, "changelist") + "?q=abcdef": 200,
            page_of(model, "add"): 200 if name in ADDED else 403,
            page_of(model, "change", row.pk): 302 if name == "livemodel" else 200,
            page_of(model, "history", row.pk): 200,
            page_of(model, "delete", row.pk): 200 if name in DELETED else 403,
        }
        assert {address: client.get(address).status_code for address in expected} == expected


def test_every_picker_finds_rows(installation, client, staff):
    client.force_login(staff)
    searchable = {model for model, page in admin.site._registry.items() if page.search_fields}
    fields = [field for model in apps.get_models() for field in model._meta.fields if field.related_model in searchable]

    for field in fields:
        names = {"app_label": field.model._meta.app_label, "model_name": field.model._meta.model_name}
        response = client.get(reverse("admin:autocomplete"), names | {"field_name": field.name})
        assert response.status_code == 200 and response.json()["results"], field
    assert {field.related_model._meta.model_name for field in fields} >= {"user", "household", "word"}


@pytest.mark.browser
@pytest.mark.parametrize(
    ("model", "field", "typed", "picked"),
    [
        ("bird", "household", "perch", "The Perch"),
        ("word", "household", "perch", "The Perch"),
        ("household", "owner", "staff@", "staff@example.com"),
    ],
)
def test_a_picker_fills_its_form(open_page, household, staff, model, field, typed, picked):
    page = open_page(staff)
    page.goto(reverse(f"admin:households_{model}_add"))

    page.locator("#id_name, #id_text").fill("Mango")
    page.locator(f"#id_{field} + .select2").click()
    page.keyboard.type(typed)
    page.get_by_role("option", name=picked).click()
    page.locator("[name=_save]").click()

    page.get_by_text("was added successfully").wait_for()
    page.get_by_role("link", name="Mango").first.click()
    page.locator(f"#{model}_form").get_by_text(picked).first.wait_for()


def test_every_action_answers(installation, client, staff, rf):
    client.force_login(staff)
    request = rf.get("/")
    request.user = staff
    answers = {}

    for model, page in admin.site._registry.items():
        for action in page.get_actions(request):
            form = {"action": action, "index": 0, "_selected_action": page.get_queryset(request).first().pk}
            answers[model._meta.model_name, action] = client.post(page_of(model, "changelist"), form).status_code

    asking_first = {(name, "delete_selected"): 200 for name in DELETED} | {("clip", "label_all"): 200}
    assert answers == asking_first | {
        ("clip", "export"): 200,
        ("clip", "judge_again"): 302,
        ("job", "compare_jobs"): 302,
    }


def test_refusals_say_why_and_lead_back(staff_client, reviewer, make_clip, client):
    forbidden = staff_client.get(page_of(Label, "add"))
    withheld = staff_client.get(reverse("review:clip-audio", args=[make_clip().pk]))
    missing = staff_client.get("/admin/nowhere/")
    stale = type(client)(enforce_csrf_checks=True).post("/admin/login/", headers={"Accept-Language": "en"})

    assert [answer.status_code for answer in (forbidden, withheld, missing, stale)] == [403, 403, 404, 403]
    assert "lacks the permission" in forbidden.text and reviewer.email in forbidden.text
    assert "has not opted in to research" in withheld.text and "reload the page" in stale.text
    assert all('href="/admin/"' in answer.text for answer in (forbidden, withheld, missing))
