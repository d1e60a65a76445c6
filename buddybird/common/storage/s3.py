import shutil
from collections.abc import Iterator
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import Any

from botocore.config import Config
from botocore.handlers import add_expect_header
from django.core.files import File
from storages.backends.s3 import S3Storage

IN_MEMORY_BYTES = 32 * 2**20
PROBE_NAME, PROBE_BYTES = "readiness-probe", 4096


class S3Files(S3Storage):
    """One request to read a file and one to write it, where the stock backend adds HEADs and a pool of threads."""

    client_config = Config(
        # Boto's defaults would hold an upload for minutes when the store is away.
        connect_timeout=2,
        read_timeout=10,
        retries={"mode": "standard", "total_max_attempts": 2},
        tcp_keepalive=True,
        # Over HTTPS it would send checksums as trailers, which some stores refuse. The signature covers the bytes.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )

    @cached_property
    def client(self) -> Any:
        client = self.bucket.meta.client
        # Asking leave to send a small file costs a round trip.
        client.meta.events.unregister("before-call.s3", add_expect_header)
        return client

    def _open(self, name: str, mode: str = "rb") -> File:
        try:
            body = self.client.get_object(Bucket=self.bucket_name, Key=name)["Body"]
        except self.client.exceptions.NoSuchKey:  # Not every 404: a missing bucket is an outage.
            raise FileNotFoundError(f"No file is stored as {name}.") from None
        copy = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 (the caller closes it)
        shutil.copyfileobj(body, copy)
        copy.seek(0)
        return File(copy, name)

    def _save(self, name: str, content: File) -> str:
        if content.size > IN_MEMORY_BYTES:
            return super()._save(name, content)
        self.client.put_object(Bucket=self.bucket_name, Key=name, Body=b"".join(content.chunks()))
        return name

    def probe(self) -> None:
        """Raises unless a clip could be stored, and erased."""
        self.client.put_object(Bucket=self.bucket_name, Key=PROBE_NAME, Body=bytes(PROBE_BYTES))
        self.client.delete_object(Bucket=self.bucket_name, Key=PROBE_NAME)

    def inventory(self) -> Iterator[tuple[str, float]]:
        """Each file's name, and when it was written."""
        for page in self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket_name):
            for entry in page.get("Contents", ()):
                if not entry["Key"].endswith("/"):  # Some stores list folders.
                    yield entry["Key"], entry["LastModified"].timestamp()
