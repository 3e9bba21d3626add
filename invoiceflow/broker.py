"""A Celery broker in a folder, for installations without Redis.

kombu's own filesystem transport can read a half-written message, and stops on an empty one. Here a
message appears by rename and is claimed by unlink, and one that cannot be read is dropped.
"""

import os
import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):
    def _folder(self, queue: str) -> Path:
        client: Any = self.connection.client
        return Path(client.transport_options["folder"], queue)

    def _messages(self, queue: str) -> list[str]:
        try:
            names = os.listdir(self._folder(queue))  # noqa: PTH208 - ten times faster, and polled often.
        except FileNotFoundError:
            return []
        return sorted(name for name in names if name.endswith(".msg"))

    def _put(self, queue: str, message: dict[str, Any], **kwargs: Any) -> None:
        draft = self._folder(queue) / f"{time.time_ns()}-{uuid.uuid4().hex}.draft"
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(dumps(message))
        draft.rename(draft.with_suffix(".msg"))

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for name in self._messages(queue):
            path = self._folder(queue) / name
            try:
                content = path.read_bytes()
                path.unlink()
                return loads(content)
            except (FileNotFoundError, ValueError):  # Taken by another worker, or emptied by a power cut.
                continue
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _purge(self, queue: str) -> int:
        messages = self._messages(queue)
        for name in messages:
            (self._folder(queue) / name).unlink(missing_ok=True)
        return len(messages)


class Transport(filesystem.Transport):
    Channel = Channel  # type: ignore[assignment]
    polling_interval = 0.05

    @property
    def default_connection_params(self) -> dict[str, Any]:
        return {}  # With a default host, kombu warns at each connection that the URL names none.
