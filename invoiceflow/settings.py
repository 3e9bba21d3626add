"""Settings for both sizes of installation, taken from the environment; see docs/configuration.md."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from invoiceflow import home

django_stubs_ext.monkeypatch()  # Lets classes such as ModelForm[User] be subscripted at run time.

HOME = home.folder()
SECRET_KEY = home.secret_key()
DEBUG = os.environ.get("INVOICEFLOW_DEBUG") == "1"

SITE_URL = (os.environ.get("INVOICEFLOW_URL") or "http://127.0.0.1:8000").rstrip("/")
_site = urlsplit(SITE_URL)
if _site.scheme not in ("http", "https") or not _site.hostname:
    raise ImproperlyConfigured("INVOICEFLOW_URL must look like https://invoices.example.com.")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", _site.hostname]
CSRF_TRUSTED_ORIGINS = [f"{_site.scheme}://{_site.netloc}"]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _site.scheme == "https"

INSTALLED_APPS = [
    "reviews",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "reviews.web.middleware.protect_response",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "reviews.web.middleware.SignInRequiredMiddleware",
    "reviews.web.middleware.redirect_whole_page",
    "reviews.web.middleware.use_company",
]
ROOT_URLCONF = "invoiceflow.urls"
WSGI_APPLICATION = "invoiceflow.wsgi.application"

# Database

if _database_url := os.environ.get("DATABASE_URL"):
    if urlsplit(_database_url).scheme not in ("postgres", "postgresql"):
        raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host/name.")
    DATABASES = {"default": dj_database_url.parse(_database_url, conn_max_age=60, conn_health_checks=True)}
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": str(HOME / "db.sqlite3"),
            "CONN_MAX_AGE": 60,
            "OPTIONS": {
                # IMMEDIATE makes writers queue; otherwise one that has already read fails at once.
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;",
            },
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Files

STORAGES = {
    "default": {"BACKEND": "invoiceflow.storage.PrivateStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = HOME / "files"
WATCHED_FOLDER = Path(os.environ.get("INVOICEFLOW_INBOX") or HOME / "inbox").expanduser()
_reading_seconds = os.environ.get("INVOICEFLOW_READING_SECONDS") or "120"
if not _reading_seconds.isdecimal() or not 1 <= int(_reading_seconds) <= 600:  # Below the task time limit.
    raise ImproperlyConfigured("INVOICEFLOW_READING_SECONDS must be a whole number from 1 to 600.")
READING_SECONDS = int(_reading_seconds)
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000  # A review of an invoice with 1,000 lines.
STATIC_URL = "static/"
STATICFILES_DIRS = [home.ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # Served from where they lie, so there is nothing to collect.

# Pages

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [home.ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["reviews.web.formatting", "reviews.web.belongings"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "reviews.web.navigation.navigation",
            ],
        },
    }
]
FORM_RENDERER = "reviews.web.forms.Renderer"
LANGUAGE_CODE = "en-gb"
USE_I18N = False
TIME_ZONE = "UTC"

# Signing in

AUTH_USER_MODEL = "reviews.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
CSRF_FAILURE_VIEW = "reviews.web.errors.form_expired"

# Tasks. The database says what is due and the broker only wakes workers, so a message may be lost
# but a publisher must never wait for the broker.

if _redis_url := os.environ.get("REDIS_URL"):
    if urlsplit(_redis_url).scheme not in ("redis", "rediss"):
        raise ImproperlyConfigured("REDIS_URL must look like redis://host:6379/0.")
    CELERY_BROKER_URL = _redis_url
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object] = {
        "max_retries": 0,
        "socket_timeout": 1,
        "socket_connect_timeout": 1,
        "socket_keepalive": True,
        "visibility_timeout": 1200,  # Above the task time limit.
    }
else:
    CELERY_BROKER_URL = "folder://"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(HOME / "broker")}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_TIME_LIMIT = 900
CELERY_TASK_DEFAULT_QUEUE = "default"
# Whatever can be slow has its own queue, so it holds up nothing else. A worker takes so many at a time.
QUEUES = {"default": 2, "intake": 2, "reading": 2, "ocr": 1, "outbox": 2}
CELERY_TASK_QUEUES = {name: {"routing_key": name} for name in QUEUES}
CELERY_TASK_ROUTES = {
    "reviews.tasks.poll_mailbox": {"queue": "intake"},
    "reviews.tasks.scan_folder": {"queue": "intake"},
    "reviews.tasks.read": {"queue": "reading"},
    "reviews.tasks.ocr": {"queue": "ocr"},
    "reviews.tasks.deliver": {"queue": "outbox"},
}
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # In memory: no schedule file for a crash to corrupt.
CELERY_BEAT_SCHEDULE = {
    name: {"task": f"reviews.tasks.{name}", "schedule": seconds, "options": {"expires": 2 * seconds}}
    for name, seconds in {"sweep": 5, "scan_folder": 2, "enforce_deadlines": 60}.items()
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"safe": {"()": "invoiceflow.logs.SafeFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "safe"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "reviews": {"level": os.environ.get("INVOICEFLOW_LOG_LEVEL", "WARNING").upper()},
        "django": {"handlers": [], "level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
