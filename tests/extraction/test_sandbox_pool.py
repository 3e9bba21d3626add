"""Readers that work side by side return their memory, and the first one stays ready."""

import pytest
from PIL import Image

from extraction.errors import NeedsOcrError
from extraction.limits import Limits
from extraction.samples import generate
from extraction.sandbox import SandboxPool
from tests.extraction.paper import encoded
from tests.support.machine import wait_until


def test_idle_readers_end_and_one_that_was_started_is_replaced():
    pool, sample = SandboxPool(Limits(scanned_pages=0), idle_seconds=0.5), generate(1, serial=1)
    with pool.lend() as first, pool.lend() as second:
        first.start()
        used = first.pid
        with pytest.raises(NeedsOcrError):
            second.read(encoded(Image.new("L", (20, 30)), "PNG"))
        assert first.read(sample.data).value("total") in sample.answers["total"]
    wait_until(lambda: second.pid is None and first.pid not in (None, used), "a fresh reader")
    with pool.lend() as again:
        assert again is first
    pool.close()
    assert first.pid is None
