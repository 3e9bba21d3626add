"""Using the pages as a browser would, without one."""

from django.contrib.messages import get_messages
from django.test import Client
from django.urls import reverse
from lxml import html

from tests.support.people import the


def signed_in(person):
    """`person` is a user, or the name of a role."""
    client = Client()
    client.force_login(the(person) if isinstance(person, str) else person)
    return client


def url(name, *rows):
    return reverse(name, args=[getattr(row, "pk", row) for row in rows])


def text(response):
    return " ".join(html.fromstring(response.content.decode()).text_content().split())


def said(response):
    return [str(message) for message in get_messages(response.wsgi_request)]


def form_values(response, selector):
    """What the browser would send from the form that this XPath finds, if nothing were touched."""
    (form,) = html.fromstring(response.content.decode()).xpath(selector)
    return {name: value for name, value in form.form_values() if "__prefix__" not in name}
