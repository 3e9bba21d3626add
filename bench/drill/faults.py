"""InvoiceFlow's processes at either size, and the faults. Each lasts for as long as its `with` block."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass

import redis
from django.db import connection

from bench.rig.site import Site
from tests.support.machine import Server, family


@dataclass(frozen=True)
class Plant:
    site: Site
    urls: list[str]
    servers: list[Server]
    workers: list[Server]  # Empty under `serve`, which keeps its own.

    @classmethod
    def start(cls, site: Site) -> "Plant":
        files = site.installation.home / "files"
        files.symlink_to(files.rename(files.with_name("volume")))  # So that it can fail in one step.
        if site.redis is None:
            serve, url = site.start_web("serve")
            return cls(site, [url], [serve], [])
        webs = dict(site.start_web("web") for _ in range(2))
        queues = ["default,intake,reading,outbox"] * 2 + ["ocr"]
        workers = [site.start("worker", "--queues", names) for names in queues]
        return cls(site, list(webs.values()), [*webs, *workers, site.start("beat")], workers)


Fault = Callable[[Plant], AbstractContextManager[None]]


@contextmanager
def kill_a_worker(plant: Plant) -> Iterator[None]:
    if plant.workers:
        plant.workers[0].process.kill()
        plant.workers[0].process.wait()
        yield
        plant.workers[0].start()
    else:
        _kill_descendants(plant, "invoiceflow worker")
        yield


@contextmanager
def kill_the_readers(plant: Plant) -> Iterator[None]:
    _kill_descendants(plant, "extraction.sandbox.child")
    yield


@contextmanager
def kill_everything(plant: Plant) -> Iterator[None]:
    for server in plant.servers:
        server.kill()
    yield
    for server in plant.servers:
        server.start()


@contextmanager
def break_the_storage(plant: Plant) -> Iterator[None]:
    """The folder of files becomes a plain file, so that nothing in it can be read or written."""
    home = plant.site.installation.home

    def point_at(target: str) -> None:
        (home / "files.new").symlink_to(home / target)
        (home / "files.new").replace(home / "files")

    (home / "no-volume").touch()
    point_at("no-volume")
    yield
    point_at("volume")


@contextmanager
def empty_the_broker(plant: Plant) -> Iterator[None]:
    for message in plant.site.installation.home.glob("broker/*/*.msg"):
        message.unlink(missing_ok=True)
    yield


@contextmanager
def stop_redis(plant: Plant) -> Iterator[None]:
    plant.site.redis.server.stop()
    yield
    plant.site.redis.server.start()


@contextmanager
def freeze_redis(plant: Plant) -> Iterator[None]:
    plant.site.redis.server.process.send_signal(signal.SIGSTOP)
    yield
    plant.site.redis.server.process.send_signal(signal.SIGCONT)


@contextmanager
def flush_redis(plant: Plant) -> Iterator[None]:
    with redis.Redis.from_url(plant.site.redis.url) as client:
        client.flushall()
    yield


@contextmanager
def restart_postgresql(plant: Plant) -> Iterator[None]:
    """With no checkpoint, so it starts again as after a crash."""
    connection.close()
    plant.site.postgresql.server.stop(signal.SIGQUIT)
    yield
    plant.site.postgresql.server.start()


def _kill_descendants(plant: Plant, command: str) -> None:
    for server in plant.servers:
        for pid in (pid for pid, line in family(server.pid).items() if command in line):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


_AT_BOTH_SIZES = [kill_a_worker, kill_the_readers, kill_everything, break_the_storage]
FAULTS: dict[str, list[Fault]] = {
    "small": [*_AT_BOTH_SIZES, empty_the_broker],
    "large": [*_AT_BOTH_SIZES, stop_redis, freeze_redis, flush_redis, restart_postgresql],
}
REDIS_IS_DOWN = (stop_redis, freeze_redis)
# Longer than three attempts with their backoff would last, and than a lease.
OUTAGES = (*REDIS_IS_DOWN, break_the_storage, restart_postgresql)
