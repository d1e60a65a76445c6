import io
import json
import re
import time
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from django.apps import apps
from django.test import Client
from django.utils import timezone, translation
from django.utils.http import urlsafe_base64_decode

from buddybird.accounts.erasure import erase_household
from buddybird.common.refusal import Refusal
from buddybird.households.models import LearningEvent
from buddybird.listening.listeners import add_listener
from buddybird.listening.models import Listener
from buddybird.notifications import sending
from buddybird.notifications.models import Notice, PushSubscription
from buddybird.notifications.news import collect_news, forget_old_notices, next_evening
from buddybird.notifications.push import service_of

CHOICES, PUSH = "/api/v1/account/notifications/", "/api/v1/account/push/"


@pytest.fixture
def clock(monkeypatch):
    """Gives a function that lets time pass, and then runs the worker's task twice. It starts at noon in Seoul."""
    now = (datetime.now(UTC) + timedelta(days=1)).replace(hour=3, minute=0)
    monkeypatch.setattr(timezone, "now", lambda: now)

    def after(**time):
        nonlocal now
        now += timedelta(**time)
        for _ in range(2):
            collect_news()
            sending.deliver(worker="test", seconds=60)

    return after


@pytest.fixture
def happen(household, bird, clock):
    def add(kind, text="hello", news=True):
        about = {"bird": bird, "key": text, "word_text": text, "happened_at": timezone.now()}
        return household.learning_events.create(kind=kind, news=news, created_at=timezone.now(), **about)

    return add


@pytest.fixture
def trouble(owner, clock):
    """Call it with when the owner's listener died, or with None."""
    add_listener(member=owner.membership, name="Old phone", bird=None)
    return lambda since: Listener.objects.update(trouble_since=since)


def test_a_first_word_reaches_the_browser_encrypted_and_signed(
    api, browser, service, taught, demo_mimic, make_clip, work, clock
):
    make_clip(demo_mimic.path), make_clip(demo_mimic.path)
    work()
    clock()

    [message], [(headers, body)] = browser.messages, service.received
    assert message["body"] == f"Kiwi said “{demo_mimic.word}” for the first time." and b"Kiwi" not in body
    assert headers["Content-Encoding"] == "aes128gcm" and int(headers["TTL"]) > 0
    head, claims, signature, key = re.fullmatch(r"vapid t=(.+)\.(.+)\.(.+), ?k=(.+)", headers["Authorization"]).groups()
    assert key == api.get(CHOICES).json()["push_key"]
    signature = urlsafe_base64_decode(signature)
    ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), urlsafe_base64_decode(key)).verify(
        encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:])),
        f"{head}.{claims}".encode(),
        ec.ECDSA(hashes.SHA256()),
    )
    head, claims = (json.loads(urlsafe_base64_decode(each)) for each in (head, claims))
    assert (head["alg"], claims["aud"]) == ("ES256", f"https://{service.host}")
    assert time.time() < claims["exp"] < time.time() + 24 * 3600 and re.fullmatch(r"mailto:.+@.+\..+", claims["sub"])


def test_only_chosen_news_is_told_and_only_once(api, browser, happen, trouble, clock, outsider, client_for, mailoutbox):
    client_for(outsider).patch(CHOICES, {"evening_mail": True})
    api.patch(CHOICES, {"first_word": False})
    happen("first_word"), happen("emerging"), happen("learned", "old", news=False), happen("learned")
    trouble(timezone.now())
    clock()
    clock(days=40)
    forget_old_notices(timezone.now())
    clock()
    assert [message["kind"] for message in browser.messages] == ["word_learned", "listener_dead"]
    assert "Old phone" in browser.messages[1]["body"] and Notice.objects.count() == 1

    trouble(timezone.now())
    clock()

    assert len({message["tag"] for message in browser.messages}) == 3 and not mailoutbox


def test_a_push_outlasts_an_outage_and_a_killed_worker(browser, service, happen, clock, monkeypatch, caplog):
    def killed(*_):
        raise KeyboardInterrupt

    happen("learned")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(sending, "send_push", killed)
        clock()
    service.status = 503
    for _ in range(60):
        clock(minutes=1)
    refused, service.status = len(service.received), 201
    clock(hours=1)
    clock(hours=1)

    assert 4 < refused < 10 and len(service.received) == refused + 1
    assert "answered 503" in caplog.text and "cr-et" not in caplog.text


@pytest.mark.parametrize(("status", "subscriptions"), [(410, 0), (404, 0), (403, 1), (307, 1)])
def test_a_lasting_refusal_is_not_tried_again_and_no_redirect_is_followed(
    browser, service, start_service, happen, clock, status, subscriptions
):
    elsewhere = start_service()
    service.status, service.location = status, f"https://{elsewhere.host}/"
    happen("learned")
    clock()
    clock(hours=2)

    assert (len(service.received), elsewhere.connections, PushSubscription.objects.count()) == (1, 0, subscriptions)


def test_the_server_calls_no_address_of_a_users_choosing(api, browser, service, start_service, happen, clock):
    ours, theirs = service.host, (elsewhere := start_service()).host
    chosen = [f"https://{theirs}/", f"http://{ours}/", f"https://{ours}@{theirs}/", f"https://{theirs}/{ours}/"]
    chosen += [f"https://{theirs}{between}{ours}/" for between in ("\\@", "#@", "?@", "\t@")] + [f"https://{ours}/\n/"]

    for endpoint in chosen:
        refusal = api.post(PUSH, browser.subscription | {"endpoint": endpoint}, format="json")
        assert refusal.json()["code"] == "unknown_push_service"
        PushSubscription.objects.update(endpoint=endpoint)  # As from a backup, or before the list changed.
        happen("learned", endpoint)
        clock()

    assert service.connections == elsewhere.connections == 0


def test_the_list_holds_the_browser_makers_hosts_and_nothing_like_them():
    """Text only: nothing is looked up or called."""
    real = ["fcm.googleapis.com", "updates.push.services.mozilla.com", "web.push.apple.com", "a-1.notify.windows.com"]
    for host in real:
        assert service_of(f"https://{host}/w/?token=A%2bb") == host
        for alike in (f"{host}.invalid", f"{host}@x.invalid", f"x.invalid/.{host}", f"x.invalid#.{host}", f"{host}:1"):
            with pytest.raises(Refusal):
                service_of(f"https://{alike}/")


def test_a_service_that_cannot_prove_its_name_gets_nothing(browser, service, happen, clock, monkeypatch):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    happen("learned")
    clock()

    assert service.connections == 1 and not service.received


def test_a_subscription_is_its_devices_and_ends_with_its_sign_in(api, browser, client_for, housemate):
    them, keys = client_for(housemate), browser.subscription["keys"]
    again = api.post(PUSH, browser.subscription, format="json")
    assert again.status_code == 200 and them.get(PUSH).json()["results"] == []
    assert them.delete(f"{PUSH}{again.json()['id']}/").status_code == 404
    for wrong in ({"auth": "short"}, {"p256dh": keys["p256dh"][:-4] + "AAAA"}, {"p256dh": "안녕"}, {"p256dh": "="}):
        assert api.post(PUSH, browser.subscription | {"keys": keys | wrong}, format="json").status_code == 400

    them.post(PUSH, browser.subscription, format="json")
    assert PushSubscription.objects.get().member == housemate.membership
    them.post("/api/v1/auth/logout/")
    assert not PushSubscription.objects.exists()


def test_one_mail_in_the_households_evening_holds_what_is_still_true(api, happen, trouble, clock, mailoutbox, bird):
    api.patch(CHOICES, {"evening_mail": True})
    bird.name = "Ki\nwi"
    bird.save()
    happen("first_word"), happen("learned", "bye")
    taken_back = happen("first_word", "oops")
    trouble(timezone.now())
    clock()
    taken_back.delete()
    trouble(None)
    clock(hours=6, minutes=59)
    assert not mailoutbox

    clock(hours=15)  # The server was off all evening.
    clock(days=3)

    [mail] = mailoutbox
    assert mail.to == ["owner@example.com"] and mail.subject == "BuddyBird: Ki wi said “hello” for the first time."
    assert "has learned “bye”" in mail.body and "oops" not in mail.body and "Old phone" not in mail.body


def test_each_member_reads_their_own_language(api, client_for, housemate, happen, clock, mailoutbox):
    api.patch(CHOICES, {"evening_mail": True}, headers={"Accept-Language": "ko"})
    client_for(housemate).patch(CHOICES, {"evening_mail": True}, headers={"Accept-Language": "en"})
    translation.activate("en")
    happen("learned")
    clock()
    clock(hours=7)

    assert {mail.to[0]: bool(re.search("[가-힣]", mail.body)) for mail in mailoutbox} == {
        "owner@example.com": True,
        "housemate@example.com": False,
    }


def test_the_mails_link_stops_it_with_no_sign_in(api, happen, clock, mailoutbox):
    api.patch(CHOICES, {"evening_mail": True})
    happen("first_word")
    clock()
    clock(hours=7)
    happen("learned")
    clock()
    link, anyone = mailoutbox[0].message()["List-Unsubscribe"].strip("<>"), Client(enforce_csrf_checks=True)
    assert link in mailoutbox[0].body and "Stop this mail" in anyone.get(link).text
    assert anyone.post(link[:-1]).status_code == 404 and api.get(CHOICES).json()["evening_mail"]

    assert anyone.post(link, {"List-Unsubscribe": "One-Click"}).status_code == 200
    clock(days=2)

    assert len(mailoutbox) == 1 and not api.get(CHOICES).json()["evening_mail"]


def test_the_evening_follows_a_change_of_clocks(monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: datetime(2025, 3, 29, 18, tzinfo=UTC))

    assert next_evening("Europe/Berlin") == datetime(2025, 3, 30, 17, tzinfo=UTC)


def test_export_and_erasure_reach_notifications(api, browser, household, happen, clock):
    api.patch(CHOICES, {"evening_mail": True})
    happen("learned")
    clock()

    archive = zipfile.ZipFile(io.BytesIO(b"".join(api.get("/api/v1/household/export/").streaming_content)))
    told = [json.loads(line) for line in archive.read("notifications.jsonl").splitlines()]
    assert [(row["kind"], row["by"], row["status"]) for row in told] == [
        ("word_learned", "push", "done"),
        ("word_learned", "mail", "queued"),
    ]
    assert json.loads(archive.read("notification_settings.jsonl"))["evening_mail"]
    assert not [name for name in archive.namelist() if b"cr-et" in archive.read(name)]

    erase_household(household)

    left = [model.__name__ for model in apps.get_app_config("notifications").get_models() if model.objects.exists()]
    assert left == ["PushKey"] and not LearningEvent.objects.exists()
