"""`invoiceflow serve`: run the web server, a worker and beat on one machine."""

import threading
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from invoiceflow import home
from invoiceflow.supervisor import supervise
from reviews.management.commands import web


class Command(web.Command):
    help = "Run the web server, a worker and beat until Ctrl-C."

    def handle(self, *args: Any, **options: Any) -> None:
        with ExitStack() as stack:
            try:
                stack.enter_context(home.file_lock("serve", wait=False))
            except BlockingIOError:
                raise CommandError(f"InvoiceFlow is already serving {home.folder()}.") from None
            server = self.listen(options["host"], options["port"])
            threading.Thread(target=server.run, daemon=True).start()
            supervise(["worker", "--beat"], {"INVOICEFLOW_URL": settings.SITE_URL})
            server.task_dispatcher.shutdown()  # Lets requests in progress finish.
        self.stdout.write("\nInvoiceFlow has stopped.")
