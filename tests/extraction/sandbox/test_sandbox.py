"""The child process: its limits, its failures and its lifetime."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from extraction.errors import DocumentError, EncryptedError, ReaderError, TooLargeError
from extraction.hints import Hints
from extraction.limits import MEGABYTE, Limits
from extraction.sandbox import Sandbox
from tests.extraction.pdfs import LINES, huge_png, letter, pdf, text

ROOT = Path(__file__).parents[3]
HEARTBEAT_SECONDS = 0.1


class UnrulySandbox(Sandbox):
    _child_module = "tests.extraction.sandbox.unruly_child"


@pytest.fixture(autouse=True)
def _quick_heartbeats(monkeypatch):
    monkeypatch.setattr("extraction.sandbox.process._HEARTBEAT_SECONDS", HEARTBEAT_SECONDS)


@pytest.fixture(scope="module")
def sandbox():
    """It replaces a child that a test has ended, as it would in use."""
    with UnrulySandbox(Limits(memory_bytes=500 * MEGABYTE)) as sandbox:
        yield sandbox


def has_ended(pid):
    """Waits a while for it. A zombie has ended: who reaps an orphan is not up to us."""
    for _ in range(200):
        try:
            os.kill(pid, 0)
            if sys.platform == "linux" and ") Z " in Path(f"/proc/{pid}/stat").read_text():
                return True
        except (ProcessLookupError, FileNotFoundError):
            return True
        time.sleep(0.05)
    return False


def parent(script):
    """A Python process of its own, with an unruly sandbox as `sandbox`."""
    prelude = (
        "import os, sys\nfrom extraction.sandbox import Sandbox, process\n"
        f"process._HEARTBEAT_SECONDS = {HEARTBEAT_SECONDS}\n"
        f"Sandbox._child_module = {UnrulySandbox._child_module!r}\nsandbox = Sandbox()\n"
    )
    return subprocess.Popen(
        [sys.executable, "-c", prelude + script],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def test_one_child_reads_rereads_and_renders():
    with Sandbox() as sandbox:
        sandbox.start()
        pid = sandbox.pid
        reading = sandbox.read(pdf(letter))
        assert text(reading.pages[0].words) == " ".join(LINES)
        assert sandbox.reread(reading, Hints()).pages == reading.pages
        assert sandbox.render(pdf(letter), 1)[8:12] == b"WEBP"
        assert sandbox.pid == pid
    assert has_ended(pid)


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (pdf(letter)[:-40], DocumentError, "cut off"),
        (pdf(letter, encrypt="sesame"), EncryptedError, "needs a password"),
        (huge_png(100_000), TooLargeError, "limit of 60 megapixels"),
        (b"hoard", TooLargeError, "limit of 500 MB of memory"),
        (b"crash", ReaderError, r"stopped unexpectedly \(signal 6\)"),
        (b"bug", ReaderError, r"^The reader failed with ValueError at sandbox/unruly_child.py:\d+\.$"),
    ],
    ids=["cut off", "encrypted", "huge image", "out of memory", "crash", "bug"],
)
def test_a_failure_arrives_as_a_safe_error_and_the_next_call_works(sandbox, data, error, message):
    with pytest.raises(error, match=message) as failure:
        sandbox.render(data, 1)
    assert type(failure.value) is error
    assert sandbox.render(b"chatter", 1) == b"answer"


def test_a_hung_child_is_ended_at_the_time_limit_with_heartbeats_meanwhile():
    pids = []
    with UnrulySandbox(Limits(seconds=1.2)) as sandbox:
        sandbox.render(b"chatter", 1)
        with pytest.raises(ReaderError, match=r"longer than the limit of 1\.2 seconds"):
            sandbox.read(b"hang", heartbeat=lambda: pids.append(sandbox.pid))
        assert 1 <= len(pids) <= 12
        assert has_ended(pids[0])


def test_a_heartbeat_that_raises_ends_the_work(sandbox):
    def lose_lease():
        raise LookupError(sandbox.pid)

    sandbox.render(b"chatter", 1)
    with pytest.raises(LookupError) as lost:
        sandbox.read(b"hang", heartbeat=lose_lease)
    assert has_ended(lost.value.args[0])
    assert sandbox.render(b"chatter", 1) == b"answer"


def test_a_child_killed_at_work_is_an_error_and_one_killed_at_rest_is_not(sandbox):
    sandbox.render(b"chatter", 1)
    with pytest.raises(ReaderError, match="signal 9"):
        sandbox.read(b"hang", heartbeat=lambda: os.kill(sandbox.pid, signal.SIGKILL))
    sandbox.render(b"chatter", 1)
    os.kill(sandbox.pid, signal.SIGKILL)
    os.waitpid(sandbox.pid, 0)
    assert sandbox.render(b"chatter", 1) == b"answer"


def test_threads_get_their_own_answers_from_a_child_that_outlives_them(sandbox):
    sandbox.close()  # So that one of the threads starts the child.
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda data: sandbox.render(data, 1), [b"chatter", b"modules"] * 10))
    assert [answer == b"answer" for answer in answers] == [True, False] * 10
    pid = sandbox.pid
    sandbox.render(b"chatter", 1)
    assert sandbox.pid == pid


def test_an_idle_child_is_ended():
    with UnrulySandbox(idle_seconds=0.5) as sandbox:
        sandbox.render(b"chatter", 1)
        assert has_ended(sandbox.pid)
        assert sandbox.render(b"chatter", 1) == b"answer"


def test_the_child_gets_no_secrets_and_prints_nothing(sandbox, monkeypatch, capfd):
    sandbox.close()  # The next child starts with this environment.
    monkeypatch.setenv("DATABASE_URL", "postgres://user:hunter2@localhost/db")
    assert b"hunter2" not in sandbox.render(b"environment", 1)
    assert sandbox.render(b"chatter", 1) == b"answer"
    assert capfd.readouterr() == ("", "")


def test_the_child_loads_only_what_it_needs():
    with UnrulySandbox() as sandbox:
        sandbox.render(pdf(letter), 1)
        assert not {b"extraction.reader", b"pdfplumber"} & set(sandbox.render(b"modules", 1).split())
        sandbox.read(pdf(letter))
        assert not {b"rapidocr", b"onnxruntime"} & set(sandbox.render(b"modules", 1).split())


def test_the_parent_loads_no_parser():
    with parent("print(*sys.modules)") as process:
        modules = set(process.stdout.read().split())
    assert "extraction.sandbox" in modules
    assert not modules & {"pdfplumber", "pypdfium2", "numpy", "PIL", "rapidocr"}


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_hung_child_dies_with_its_parent(ending):
    # A shell that starts the tests in the background hands them an ignored SIGINT.
    script = (
        "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sandbox.render(b'chatter', 1)\n"
        "sandbox.read(b'hang', heartbeat=lambda: print(sandbox.pid, flush=True))"
    )
    with parent(script) as process:
        child = int(process.stdout.readline())
        os.killpg(process.pid, ending)
        assert has_ended(child)


def test_a_forked_worker_gets_a_child_of_its_own():
    script = (
        "sandbox.render(b'chatter', 1)\n"
        "if os.fork():\n    os.wait()\nelse:\n    print(sandbox.pid)\n"
        "print(sandbox.render(b'chatter', 1).decode(), flush=True)\nsandbox.close()"
    )
    with parent(script) as process:
        assert process.stdout.read().split() == ["None", "answer", "answer"]
