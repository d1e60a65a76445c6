"""Generated requests, valid and not, against every operation. FUZZ_EXAMPLES=200 digs deeper."""

import json
import os

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from buddybird.api.devices import issue_token
from buddybird.listening.listeners import pair, pair_again
from buddybird.wsgi import application
from tests.conftest import PASSWORD
from tests.sounds import tone

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "6"))


@pytest.fixture
def schema(db, client):
    loaded = schemathesis.openapi.from_dict(client.get("/api/schema/").json())
    loaded.app = application
    for signal in (request_started, request_finished):  # As Django's test client does, to stay in the transaction.
        signal.disconnect(close_old_connections)
    yield loaded
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def make_real(case, things):
    """Made-up ids and bytes would stop at a 404 or at the decoder."""
    segments = case.path.split("/")
    for name in case.path_parameters or {}:
        case.path_parameters[name] = str(things[segments[segments.index(f"{{{name}}}") - 1]].id)
    real = {"bird": str(things["birds"].id), "word": str(things["words"].id), "password": PASSWORD, "audio": tone()}
    if case.path.endswith("/batch/"):
        real |= {"audio": [tone()], "clips": json.dumps([{"bird": real["bird"]}])}
    for fields in (case.query, case.body):
        if isinstance(fields, dict):
            fields.update({name: value for name, value in real.items() if name in fields})


@pytest.fixture
def listener_token(things, owner):
    """It also gives `things` a cue for that listener to play."""
    listener, token = pair(code=pair_again(listener=things["listeners"], member=owner.membership))
    cue = {"household": listener.household, "reference": things["references"], "starts_at": timezone.now(), "end": 0.5}
    things["cues"] = things["sessions"].cues.create(**cue)
    return token


def test_no_request_fails_the_server_or_departs_from_the_schema(live, schema, things, owner, listener_token):
    owner_token, succeeded = issue_token(owner), set()
    operations = [result.ok() for result in schema.get_all_operations()]

    for operation in operations:
        cases = st.one_of([operation.as_strategy(mode) for mode in GenerationMode])

        @given(case=cases, real=st.sampled_from([True, True, False]))
        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        def fuzz(case, real):
            if real:
                make_real(case, things)
            headers = {"Authorization": f"Bearer {listener_token if '/listener/' in case.path else owner_token}"}
            chosen = CHECKS
            if case.path.endswith("/live/"):
                case.query = {**(case.query or {}), "seconds": 0}  # Or the stream would never end.
                # Its schema is of the whole stream, and Schemathesis would hold each event to it.
                chosen = [check for check in CHECKS if check is not checks.response_schema_conformance]
            with transaction.atomic():
                if case.call_and_validate(headers=headers, checks=chosen).status_code < 300:
                    succeeded.add(case.operation.label)
                transaction.set_rollback(True)

        fuzz()

    # So that it cannot pass by being refused everywhere.
    assert {operation.label for operation in operations if operation.method == "get"} <= succeeded
    assert {"POST /api/v1/clips/", "POST /api/v1/clips/batch/"} <= succeeded
