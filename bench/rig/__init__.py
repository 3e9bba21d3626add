"""What the benchmarks share. Importing it sets Django up, on a throwaway folder."""

import atexit
import os
import shutil
import signal
import tempfile

import django

from invoiceflow import home

for _name in [name for name in os.environ if name.startswith(("INVOICEFLOW_", "DATABASE_URL", "REDIS_URL"))]:
    del os.environ[_name]  # A real installation is never touched.
os.environ["INVOICEFLOW_HOME"] = tempfile.mkdtemp(prefix="invoiceflow-bench-")
os.environ["DJANGO_SETTINGS_MODULE"] = "invoiceflow.settings"
atexit.register(shutil.rmtree, os.environ["INVOICEFLOW_HOME"], ignore_errors=True)
signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped too.
home.prepare()
django.setup()
