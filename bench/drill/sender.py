"""Sends invoices as people do: by upload, again until the server says yes, or into the watched folder."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable

from bench.drill.faults import Plant
from bench.rig.papers import Paper
from bench.rig.site import upload

PATIENCE_SECONDS = 300


class Sender:
    def __init__(self, plant: Plant) -> None:
        self._urls, self._inbox = plant.urls, plant.site.installation.inbox
        self._client = plant.site.sign_in(plant.urls[0])
        self.hashes: dict[str, str] = {}  # By file name.
        self.times_sent: Counter[str] = Counter()

    def send(self, papers: Iterable[Paper]) -> None:
        """Every fourth goes into the folder."""
        for index, paper in enumerate(papers, 1):
            if index % 4 == 0:
                self._note(paper)
                paper.save_in(self._inbox)
                continue
            give_up_at = time.monotonic() + PATIENCE_SECONDS
            while not self.upload(paper):
                if time.monotonic() > give_up_at:
                    raise TimeoutError(f"No server took {paper.name}.")
                time.sleep(1)

    def upload(self, paper: Paper) -> bool:
        self._note(paper)
        return upload(self._client, self._urls[self.times_sent.total() % len(self._urls)], paper)

    def _note(self, paper: Paper) -> None:
        self.hashes[paper.name] = hashlib.sha256(paper.data).hexdigest()
        self.times_sent[paper.name] += 1
