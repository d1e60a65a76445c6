import pytest
from django.urls import reverse

from buddybird.households.models import Bird, Clip, Household, Membership, Reference, User, Word
from buddybird.labelling.labels import add_label
from judging.models import Encoding
from tests.conftest import PASSWORD

NEW_PASSWORD = "a different horse entirely"


@pytest.fixture
def browser(client, staff):
    client.force_login(staff)
    return client


@pytest.fixture
def judged(make_clip, taught, demo_mimic, work):
    clip = make_clip(demo_mimic.path)
    work()
    add_label(clip=clip, kind="mimic", word=demo_mimic.word)
    return clip


def page(model, name, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{name}", args=args)


def test_an_owner_is_not_staff(client, owner):
    client.force_login(owner)

    assert client.get(page(Clip, "changelist")).status_code == 302


def test_deleting_a_household_erases_its_rows_and_audio(browser, household, judged, django_capture_on_commit_callbacks):
    files = [row.audio for row in (judged, *Reference.objects.all())]

    with django_capture_on_commit_callbacks(execute=True):
        browser.post(page(Household, "delete", household.pk), {"post": "yes"})

    assert [model.objects.count() for model in (Household, Clip, Reference, Encoding)] == [0, 0, 0, 0]
    assert not any(file.storage.exists(file.name) for file in files)


def test_a_label_cannot_be_deleted_on_its_own(browser, judged):
    label = judged.labels.get()

    assert browser.post(page(type(label), "delete", label.pk), {"post": "yes"}).status_code == 403


def test_staff_cannot_consent_for_an_owner(browser, household):
    members = {"memberships-TOTAL_FORMS": 0, "memberships-INITIAL_FORMS": 0}
    form = {"name": "Renamed", "time_zone": "UTC", "research": "on", "sharing": "on", **members}

    browser.post(page(Household, "change", household.pk), form)

    assert list(Household.objects.values_list("name", "research", "sharing")) == [("Renamed", False, False)]


def test_a_duplicate_word_is_a_form_error(browser, word):
    inline = {"references-TOTAL_FORMS": 0, "references-INITIAL_FORMS": 0}

    response = browser.post(page(Word, "add"), {"household": word.household_id, "text": word.text, **inline})

    assert "This word already exists." in response.text


def test_staff_can_have_a_clip_judged_again(browser, make_clip):
    clip = make_clip(status="failed", attempts=3)

    browser.post(page(Clip, "changelist"), {"action": "judge_again", "_selected_action": clip.pk})

    assert list(Clip.objects.values_list("status", "attempts")) == [("queued", 0)]


def save_members(browser, household, *rows):
    """Each row is a membership, or None for a new one, with the fields to send for it."""
    form = {"name": "Renamed", "time_zone": "UTC", "memberships-TOTAL_FORMS": len(rows)}
    form["memberships-INITIAL_FORMS"] = sum(member is not None for member, _ in rows)
    for number, (member, fields) in enumerate(rows):
        known = {"id": member.pk, "role": member.role} if member else {}
        form |= {f"memberships-{number}-{name}": value for name, value in (known | fields).items()}
    return browser.post(page(Household, "change", household.pk), form, follow=True)


def roles(household):
    return dict(household.memberships.values_list("user", "role"))


def test_an_admin_cannot_join_a_household_to_hear_it(browser, staff, owner, household, make_clip, client_for):
    clip, joining = make_clip(), {"user": staff.pk, "role": "owner"}

    save_members(browser, household, (owner.membership, {}), (None, joining))
    save_members(browser, household, (owner.membership, joining))

    assert roles(household) == {owner.pk: "owner"}
    assert client_for(staff).get(f"/api/v1/clips/{clip.id}/").json()["code"] == "no_household"


def test_a_new_household_gets_an_owner_who_has_none(browser, owner, staff):
    form = {"name": "New", "time_zone": "UTC"}

    assert "already has a household" in browser.post(page(Household, "add"), form | {"owner": owner.pk}).text
    browser.post(page(Household, "add"), form | {"owner": staff.pk})

    assert roles(Household.objects.get(name="New")) == {staff.pk: "owner"}


@pytest.mark.parametrize("slip", ["demote", "remove", "delete the account", "delete a selection"])
def test_the_last_owner_stays(browser, owner, housemate, household, slip):
    if slip == "delete the account":
        response = browser.post(page(User, "delete", owner.pk), {"post": "yes"}, follow=True)
    elif slip == "delete a selection":
        form = {"action": "delete_selected", "post": "yes", "_selected_action": [housemate.pk, owner.pk]}
        response = browser.post(page(User, "changelist"), form, follow=True)
    else:
        fields = {"role": "housemate"} if slip == "demote" else {"DELETE": "on"}
        response = save_members(browser, household, (owner.membership, fields))

    assert "A household needs an owner" in response.text and "uccessfully" not in response.text
    assert roles(Household.objects.get(name="The Perch")) == {owner.pk: "owner", housemate.pk: "housemate"}


def test_one_form_hands_a_household_over(browser, owner, housemate, household):
    rows = (owner.membership, {"role": "housemate"}), (Membership.objects.get(user=housemate), {"role": "owner"})

    save_members(browser, household, *rows)
    browser.post(page(User, "delete", owner.pk), {"post": "yes"})

    assert roles(household) == {housemate.pk: "owner"} and not User.objects.filter(pk=owner.pk).exists()


@pytest.mark.parametrize("whose", ["an owner's", "an owner's, disabled", "their own"])
def test_a_password_set_in_the_admin_ends_old_tokens(browser, staff, owner, client_for, whose):
    user = staff if whose == "their own" else owner
    phone = client_for(user)
    assert phone.get("/api/v1/account/").status_code == 200

    if whose == "their own":
        form = {"old_password": PASSWORD, "new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}
        browser.post(reverse("admin:password_change"), form)
    else:
        form = {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
        form = {"usable_password": "false", "unset-password": 1} if "disabled" in whose else form
        browser.post(reverse("admin:auth_user_password_change", args=[user.pk]), form)

    assert phone.get("/api/v1/account/").status_code == 401
    assert User.objects.get(pk=user.pk).check_password(NEW_PASSWORD) == ("disabled" not in whose)


def test_a_household_is_found_by_its_shown_id_and_leads_to_its_clips(browser, household, make_clip, outsider):
    Household.objects.update(name="")
    household.refresh_from_db()
    clip = make_clip()
    make_clip(bird=outsider.membership.household.birds.create(name="Mango"))

    def listed(address, **query):
        return list(browser.get(address, query).context["cl"].result_list)

    for shown in (str(household), str(household.id)):
        assert listed(page(Household, "changelist"), q=shown) == [household]
        assert listed(page(Clip, "changelist"), q=shown) == [clip]
    link = f"{page(Clip, 'changelist')}?household={household.id}"
    assert link in browser.get(page(Household, "change", household.pk)).text
    assert listed(link) == [clip]


def test_words_and_birds_obey_the_owners_rules(browser, household, bird, monkeypatch):
    monkeypatch.setattr("buddybird.households.birds.MAX_BIRDS", 1)
    household.words.create(text="good bye")

    word = browser.post(page(Word, "add"), {"household": household.pk, "text": "goodbye"}, follow=True)
    another = browser.post(page(Bird, "add"), {"household": household.pk, "name": "Mango"}, follow=True)

    assert "already teaches this word" in word.text and "up to 1 birds" in another.text
    assert (Word.objects.count(), Bird.objects.count()) == (1, 1)


@pytest.mark.parametrize("what", ["clip", "bird", "word"])
def test_the_feed_hears_of_what_staff_delete(browser, api, bird, word, make_clip, what):
    clip = make_clip(named_word=word)
    cursor = api.get("/api/v1/clips/changes/").json()["cursor"]
    row = {"clip": clip, "bird": bird, "word": word}[what]

    browser.post(page(type(row), "changelist"), {"action": "delete_selected", "post": 1, "_selected_action": row.pk})

    assert not type(row).objects.exists()
    assert str(clip.id) in api.get("/api/v1/clips/changes/", {"cursor": cursor}).text
