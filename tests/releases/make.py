"""Records this release's data and public names: `python -m tests.releases.make`."""

import os
import tempfile
from importlib import import_module
from pathlib import Path

import django
from django.apps import apps
from django.core.management import call_command

from invoiceflow import __version__, home

PASSWORD = "demo"  # Of the sample users, and of a mailbox that is switched off.
TOO_LARGE = {"scanned", "unlocked", "still_locked"}  # These scenarios' files do not compress.


def main():
    target = Path(__file__).with_name(f"{__version__}.tar.xz")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("DATABASE_URL", "REDIS_URL", "INVOICEFLOW_S3_BUCKET", "INVOICEFLOW_SECRET_KEY"):
            os.environ.pop(name, None)
        os.environ["INVOICEFLOW_HOME"] = folder
        home.prepare()
        django.setup()
        script = import_module("reviews.demo.schedule")
        script.SCHEDULE = tuple(line for line in script.SCHEDULE if line[1].__name__ not in TOO_LARGE)
        call_command("migrate", verbosity=0)
        call_command("demo", password=PASSWORD)
        mailboxes = apps.get_model("reviews.Mailbox").objects
        mailboxes.create(host="localhost", port=993, username="sample", password=PASSWORD, enabled=False)
        call_command("backup", target)
        names = sorted(import_module("tests.releases.names").public_names())
        target.with_name(f"{__version__}.names.txt").write_text("\n".join(names) + "\n")


if __name__ == "__main__":
    main()
