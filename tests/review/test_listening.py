import io

import pytest
from django.urls import reverse

from buddybird.accounts.consent import set_consent
from buddybird.audio.decode import decode
from buddybird.households.models import Clip, Word
from buddybird.households.recordings import samples_of
from buddybird.review.models import Listen


def audio_of(recording):
    return reverse(f"review:{recording._meta.model_name}-audio", args=[recording.id])


def test_each_listen_is_logged_and_its_ranges_count_once(research, staff_client, reviewer, make_clip):
    clip = make_clip()

    whole = staff_client.get(audio_of(clip))
    probe = staff_client.get(audio_of(clip), headers={"Range": "bytes=0-1"})  # Safari's first request.
    staff_client.get(audio_of(clip))

    assert decode(io.BytesIO(whole.content)) == pytest.approx(samples_of(clip), abs=1e-3)
    assert (probe.status_code, probe.content, probe["Content-Range"]) == (206, b"RI", f"bytes 0-1/{len(whole.content)}")
    assert list(research.listens.values_list("email", "clip")) == [(reviewer.email, clip.id)] * 2


def test_without_research_staff_hear_only_what_was_submitted(staff_client, household, make_clip, word, make_reference):
    set_consent(household=household, sharing=True)
    recordings = [make_clip(), make_reference(word), make_clip(submitted=True)]

    assert [staff_client.get(audio_of(recording)).status_code for recording in recordings] == [403, 403, 200]
    assert Listen.objects.get().clip == recordings[-1]


def test_a_withheld_clip_shows_scores_but_no_sound_picture_or_keys(staff_client, judged):
    clip = judged(0.9)

    page = staff_client.get(reverse("review:clip", args=[clip.id]), follow=True).text

    assert "passed every test" in page and "Withheld" in page
    assert not any(part in page for part in ("<audio", "data:image/png", "data-kind"))
    assert staff_client.get(reverse("review:alignment", args=[clip.id, 0])).status_code == 404
    assert staff_client.post(reverse("review:label", args=[clip.id]), {"kind": "noise"}).json()["code"] == "withheld"


def test_a_preset_is_the_staffs_own(staff_client, make_reference):
    reference = make_reference(Word.objects.create(text="hello"))

    assert staff_client.get(audio_of(reference)).status_code == 200
    assert not Listen.objects.exists()


def test_expired_audio_is_not_found(research, staff_client, make_clip):
    clip = make_clip()
    Clip.objects.update(audio="")

    assert staff_client.get(audio_of(clip)).status_code == 404
    assert "no longer kept" in staff_client.get(reverse("review:clip", args=[clip.id]), follow=True).text


@pytest.mark.parametrize(("is_staff", "status"), [(False, 302), (True, 403)])
def test_every_route_needs_staff_with_the_permission(research, client, outsider, make_clip, is_staff, status):
    from buddybird.staff.urls import urlpatterns

    outsider.is_staff = is_staff
    outsider.save()
    client.force_login(outsider)
    known = {"pk": make_clip().id, "number": 0}

    for route in urlpatterns:
        if route.name != "clip":  # It only redirects.
            address = reverse(f"review:{route.name}", kwargs={name: known[name] for name in route.pattern.converters})
            assert {client.get(address).status_code, client.post(address).status_code} == {status}, address
    assert "Outcomes" not in client.get("/admin/").text


def test_the_log_outlives_its_clip_and_listener(research, staff_client, reviewer, make_clip, staff, client):
    clip = make_clip()
    staff_client.get(audio_of(clip))

    clip.delete()
    reviewer.delete()

    client.force_login(staff)
    assert "reviewer@example.com" in client.get(reverse("admin:review_listen_changelist")).text
    assert client.get(reverse("admin:review_listen_delete", args=[Listen.objects.get().pk])).status_code == 403
