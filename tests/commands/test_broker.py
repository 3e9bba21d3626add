"""The folder broker hands each message to one worker, and survives damaged ones."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import Empty

from kombu import Connection


@contextmanager
def queue_in(folder):
    with Connection("folder://", transport_options={"folder": str(folder)}) as connection:
        yield connection.default_channel


def put(folder, numbers):
    with queue_in(folder) as channel:
        for number in numbers:
            channel._put("work", {"number": number})


def drain(folder):
    numbers = []
    with queue_in(folder) as channel, suppress(Empty):
        while True:
            numbers.append(channel._get("work")["number"])
    return numbers


def test_messages_come_out_in_order_and_once(tmp_path):
    put(tmp_path, range(5))
    assert (drain(tmp_path), drain(tmp_path)) == ([0, 1, 2, 3, 4], [])


def test_competing_workers_neither_lose_nor_share_a_message(tmp_path):
    put(tmp_path, range(200))
    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(drain, [tmp_path] * 4))
    assert sorted(number for share in shares for number in share) == list(range(200))


def test_damaged_messages_are_dropped_and_drafts_are_not_read(tmp_path):
    put(tmp_path, [7])
    for name, content in {"0.msg": b"", "1.msg": b'{"num', "10.msg": b"\xff\x00", "0.draft": b"{}"}.items():
        (tmp_path / "work" / name).write_bytes(content)
    assert drain(tmp_path) == [7]
    assert [path.name for path in (tmp_path / "work").iterdir()] == ["0.draft"]
