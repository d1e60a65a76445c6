"""The web server takes sign-ups while the models are prepared, before `serve` has made its own accounts."""

import pytest

from buddybird.accounts.users import DEMO_EMAIL, STAFF_EMAIL, register
from buddybird.common.refusal import Refusal
from buddybird.households.models import User
from buddybird.ops.demo import create_demo_account
from buddybird.ops.staff import create_staff_account


@pytest.mark.parametrize(("email", "create"), [(STAFF_EMAIL, create_staff_account), (DEMO_EMAIL, create_demo_account)])
def test_a_stranger_cannot_sign_up_first(client, db, email, create):
    for spelling in (email, f" {email.title().replace('@L', '@l')} "):
        answer = client.post("/api/v1/auth/register/", {"email": spelling, "password": "a stranger's own"})
        assert answer.json()["code"] == "email_taken"

    password = create()

    assert User.objects.get().check_password(password)
    assert create() is None


def test_an_account_that_got_there_first_is_named_and_not_promoted(db):
    register(email=STAFF_EMAIL, password="a stranger's own")

    with pytest.raises(Refusal, match="createsuperuser"):
        create_staff_account()
    assert not User.objects.get().is_staff
