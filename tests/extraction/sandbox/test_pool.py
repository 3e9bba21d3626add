"""Readers that work side by side keep to a core each and return their memory. The first stays ready."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from PIL import Image

from bench.training.generator import generate
from extraction.errors import NeedsOcrError
from extraction.limits import Limits
from extraction.sandbox import SandboxPool
from extraction.sandbox import pool as pooling
from tests.extraction.pdfs import encoded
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


@pytest.fixture
def one_core(monkeypatch):
    monkeypatch.setattr(pooling, "_cores", lambda: 1)
    return SandboxPool(Limits(), idle_seconds=1)


def borrow(pool):
    with pool.lend() as sandbox:
        return sandbox


def test_on_one_core_a_second_thread_waits_for_the_same_reader(one_core, monkeypatch):
    monkeypatch.setattr(pooling, "PATIENCE_SECONDS", 60)
    with ThreadPoolExecutor() as threads:
        with one_core.lend() as first:
            second = threads.submit(borrow, one_core)
            assert not wait([second], timeout=0.2).done
        assert second.result(timeout=30) is first


def test_a_reader_that_hangs_holds_up_nobody_for_long(one_core, monkeypatch):
    monkeypatch.setattr(pooling, "PATIENCE_SECONDS", 0.05)
    with one_core.lend() as hung:
        assert borrow(one_core) is not hung
