"""Helpers for signing in as a user would."""

import base64
import re
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client

from reviews.accounts.services import mfa
from reviews.audit.models import Event
from reviews.notifications.services import email_outbox
from tests.support.pages import url
from tests.support.people import PASSWORD

SECRET = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"


def sign_in(username, password=PASSWORD, **options):
    return Client().post("/login/", {"username": username, "password": password}, **options)


def is_signed_in(client):
    return client.get(url("account")).status_code == 200


def code(secret=SECRET, steps_ahead=0):
    return TOTP(base64.b32decode(secret), 6, SHA1(), 30).generate(time.time() + 30 * steps_ahead).decode()


def give_second_factor(user):
    """Returns the recovery codes. The current code of `SECRET` is still unused."""
    issued = mfa.add_second_factor(actor=user, secret=SECRET, code=code(steps_ahead=-1))
    user.refresh_from_db()
    return issued


def enter_code(client, typed):
    return client.post(url("enter_code"), {"code": typed})


def mailed_links(mail_server):
    email_outbox.send_due()
    return [re.search(r"http\S+", mail.get_content())[0] for mail in mail_server.mails]


def actions(user):
    return list(Event.objects.filter(subject=Event.subject_for(user)).values_list("action", flat=True))
