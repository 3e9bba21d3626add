"""The product's settings, on a throwaway data folder."""

import atexit
import os
import shutil
import tempfile

from invoiceflow import home

os.environ["INVOICEFLOW_HOME"] = _home = tempfile.mkdtemp(prefix="invoiceflow-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in ("DATABASE_URL", "REDIS_URL", "INVOICEFLOW_URL", "INVOICEFLOW_INBOX", "INVOICEFLOW_S3_BUCKET"):
    os.environ.pop(_name, None)  # Tests never touch a real installation.
for _name in [name for name in os.environ if name.startswith("INVOICEFLOW_OIDC_")]:
    del os.environ[_name]
home.prepare()

from invoiceflow.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# In a file, so that threads and the live server share it. Nothing needs to survive a power cut.
DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}  # noqa: F405
DATABASES["default"]["OPTIONS"]["init_command"] += " PRAGMA synchronous=OFF;"  # noqa: F405
