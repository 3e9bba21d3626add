"""A real S3 server (moto) on loopback. `with in_s3(s3_server):` keeps Django's files in a new bucket."""

import os
import sys
import uuid
from contextlib import contextmanager
from unittest import mock

import httpx
import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.test import override_settings

from tests.support.machine import LOOPBACK, free_port, is_listening, running

# With these, boto3 reads no file of the developer's and asks no other host for anything.
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "no_proxy": LOOPBACK,
}


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """Its address."""
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "--host", LOOPBACK, "--port", str(port)]
    log = tmp_path_factory.mktemp("s3") / "log"
    with running(command, log=log, ready=lambda: is_listening(port), env=_environment()):
        yield f"http://{LOOPBACK}:{port}"


@contextmanager
def in_s3(endpoint, *, create=True):
    """Gives the bucket's address."""
    bucket = f"invoices-{uuid.uuid4().hex}"
    if create:
        httpx.put(f"{endpoint}/{bucket}", trust_env=False, timeout=60).raise_for_status()
    storages = {**settings.STORAGES, "default": {"BACKEND": "invoiceflow.s3.BucketStorage"}}
    with (
        mock.patch.dict(os.environ, _environment(), clear=True),
        override_settings(STORAGES=storages, S3_BUCKET=f"{bucket}/acme", S3_ENDPOINT=endpoint),
    ):
        try:
            yield f"{endpoint}/{bucket}"
        finally:
            default_storage.connection.meta.client.close()


def _environment():
    return {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | ENVIRONMENT
