"""One way to ask, act and answer: a form in a dialog or on its own page, which keeps its text if refused."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from reviews.core.errors import RefusedError
from reviews.ui.access import Request

SAVED = "The settings are saved."


@dataclass(frozen=True, slots=True)
class Dialog:
    title: str
    button: str
    done: str  # Shown on the page that follows.
    intro: str = ""
    is_grave: bool = False
    template: str = "ui/dialog.html"


def posted(request: Request) -> QueryDict | None:
    """The data to bind a form to."""
    return request.POST if request.method == "POST" else None


def ask(
    request: Request,
    dialog: Dialog,
    form: forms.BaseForm,
    act: Callable[..., object],
    *,
    back: str,
    context: dict[str, Any] | None = None,
) -> HttpResponse:
    """Show the form. Once it is valid, call `act` with its values as keywords and go `back`."""
    back = next_url(request, back)
    if form.is_valid():
        with refusals_shown_in(form):
            act(**form.cleaned_data)
            messages.success(request, dialog.done)
            return redirect(back)
    return render(request, dialog.template, {"dialog": dialog, "form": form, "back": back, **(context or {})})


@contextmanager
def refusals_shown_in(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """A refusal ends the block and becomes an error of the form, which the view then shows again."""
    try:
        yield
    except RefusedError as refusal:
        form.add_error(field, str(refusal))


@contextmanager
def reporting(request: Request, done: str) -> Iterator[None]:
    """For a button with no form to show again: say that it worked, or why it was refused."""
    try:
        yield
    except RefusedError as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, done)


def act_on_each(request: Request, acts: Mapping[str, Callable[[], object]], verb: str) -> None:
    """Do each labelled act by itself, so that one refusal does not stop the others."""
    done = 0
    for label, act in acts.items():
        try:
            act()
            done += 1
        except RefusedError as refusal:
            messages.error(request, f"{label}: {refusal}")
    if done:
        messages.success(request, f"{verb} {done} invoice{'s' * (done > 1)}.")
    elif not acts:
        messages.error(request, "Tick at least one invoice first.")


def chosen_ids(request: Request, name: str) -> list[int]:
    return [int(value) for value in request.POST.getlist(name) if value.isdecimal() and len(value) < 16]


def next_url(request: Request, default: str) -> str:
    """Where the request asks to go afterwards, if that is one of our pages."""
    url = request.POST.get("next") or request.GET.get("next", "")
    is_ours = url.startswith("/") and url_has_allowed_host_and_scheme(url, allowed_hosts=None)
    return url if is_ours else default


def saving(request: Request, save: Callable[..., object], **arguments: Any) -> Callable[..., object]:
    """Adapts a service that takes `values` to `ask`, which passes them as keywords."""
    return lambda **values: save(values=values, actor=request.user, **arguments)
