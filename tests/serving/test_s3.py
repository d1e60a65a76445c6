"""What is sent to an S3 store over HTTPS. Each request is answered before it would leave the process."""

import hashlib
import io

import pytest
from django.core.files.base import ContentFile

pytest.importorskip("storages")


@pytest.fixture
def store():
    from botocore.awsrequest import AWSResponse
    from urllib3 import HTTPResponse

    from buddybird.common.storage.s3 import S3Files

    def answer(request, **_):
        store.sent.append(request)
        return AWSResponse(request.url, 200, {}, HTTPResponse(io.BytesIO(), preload_content=False))

    keys = {"access_key": "made-up", "secret_key": "made-up", "region_name": "us-east-1"}
    store = S3Files(bucket_name="birds", endpoint_url="https://store.invalid", **keys)
    store.sent = []
    store.client.meta.events.register("before-send", answer)
    return store


def test_no_checksum_is_sent_that_a_store_may_refuse_and_the_signature_covers_the_bytes(store):
    store.save("clips/one", ContentFile(b"audio"))
    store.open("clips/one").close()

    put, get = store.sent
    assert put.headers["X-Amz-Content-SHA256"].decode() == hashlib.sha256(b"audio").hexdigest()
    for header in (*put.headers, *get.headers):
        assert not any(word in header.lower() for word in ("checksum", "trailer", "encoding"))


def test_the_probe_needs_no_leave_to_list(store):
    store.probe()

    assert [request.method for request in store.sent] == ["PUT", "DELETE"]
