"""The admins' pages for webhooks and their deliveries."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from reviews.accounts.models import Role
from reviews.invoices.models import State
from reviews.notifications.forms import RotationForm, WebhookForm
from reviews.notifications.models import Delivery, Webhook
from reviews.notifications.services import webhooks as hooks
from reviews.ui.access import Request, allow, for_admins
from reviews.ui.dialogs import Dialog, ask, next_url, posted, reporting
from reviews.ui.paging import page_of


@for_admins
@require_safe
def webhooks(request: Request) -> HttpResponse:
    return render(request, "notifications/webhooks/list.html", {"webhooks": _with_health()})


@for_admins
@require_safe
def webhook(request: Request, pk: int) -> HttpResponse:
    row = get_object_or_404(_with_health(), pk=pk)
    counts = dict(row.deliveries.order_by().values_list("status").annotate(Count("pk")))
    status = status if (status := request.GET.get("status", "")) in Delivery.Status.values else ""
    shown = row.deliveries.filter(status=status) if status else row.deliveries.all()
    context = {
        "webhook": row,
        "status": status,
        "statuses": [
            (each, label, counts[each]) for each, label in Delivery.Status.choices if each in counts
        ],
        "failed": counts.get(Delivery.Status.FAILED, 0),
        "page": page_of(request, shown.prefetch_related("event__invoice__supplier")),
    }
    return render(request, "notifications/webhooks/detail.html", context)


@allow(Role.ADMIN)
def add(request: Request) -> HttpResponse:
    form = WebhookForm(posted(request), initial={"states": [State.PAYMENT_READY, State.PAID]})
    intro = (
        "The receiver gets each invoice's supplier, number and total, but no bank account and no document."
    )
    dialog = Dialog("Add a webhook", "Add", "The webhook is added.", intro)
    return _ask_and_show_secret(request, dialog, form, hooks.save, back=reverse("webhooks"))


@allow(Role.ADMIN)
def edit(request: Request, pk: int) -> HttpResponse:
    row = get_object_or_404(Webhook, pk=pk)
    form = WebhookForm(posted(request), initial=model_to_dict(row, WebhookForm.base_fields))
    save = partial(hooks.save, webhook_id=pk, actor=request.user)
    return ask(
        request,
        Dialog(f"Edit {row}", "Save", "The webhook is saved."),
        form,
        save,
        back=row.get_absolute_url(),
    )


@allow(Role.ADMIN)
def rotate(request: Request, pk: int) -> HttpResponse:
    row = get_object_or_404(Webhook, pk=pk)
    dialog = Dialog(f"Rotate the secret of {row}", "Make a new secret", "The secret is rotated.")
    act = partial(hooks.rotate_secret, webhook_id=pk)
    return _ask_and_show_secret(
        request, dialog, RotationForm(posted(request)), act, back=row.get_absolute_url()
    )


@allow(Role.ADMIN)
def remove(request: Request, pk: int) -> HttpResponse:
    row = get_object_or_404(Webhook, pk=pk)
    intro = "Its list of deliveries goes with it, and those that are waiting are never sent."
    dialog = Dialog(f"Remove {row}?", "Remove", "The webhook is removed.", intro, is_grave=True)
    act = partial(hooks.remove, webhook_id=pk, actor=request.user)
    return ask(request, dialog, forms.Form(posted(request)), act, back=reverse("webhooks"))


@allow(Role.ADMIN)
@require_POST
def pause(request: Request, pk: int, is_paused: bool) -> HttpResponse:
    row = get_object_or_404(Webhook, pk=pk)
    with reporting(
        request, "It is paused, and its deliveries wait." if is_paused else "It is sending again."
    ):
        hooks.set_paused(webhook_id=pk, is_paused=is_paused, actor=request.user)
    return redirect(row)


@allow(Role.ADMIN)
@require_POST
def send_test(request: Request, pk: int) -> HttpResponse:
    row = get_object_or_404(Webhook, pk=pk)
    with reporting(request, "The receiver has accepted the test."):
        hooks.send_test(webhook_id=pk, actor=request.user)
    return redirect(row)


@allow(Role.ADMIN)
@require_POST
def send_again(request: Request, pk: int, delivery_id: int | None = None) -> HttpResponse:
    row = get_object_or_404(Webhook, pk=pk)
    with reporting(request, "It will be sent again." if delivery_id else "They will be sent again."):
        hooks.send_again(webhook_id=pk, delivery_id=delivery_id, actor=request.user)
    return redirect(next_url(request, row.get_absolute_url()))


def _with_health() -> QuerySet[Webhook]:
    stopped = Delivery.objects.filter(webhook=OuterRef("pk"), status__in=Delivery.STOPPED)
    return Webhook.objects.annotate(has_stopped=Exists(stopped))


def _ask_and_show_secret(
    request: Request, dialog: Dialog, form: forms.Form, act: Callable[..., Webhook], *, back: str
) -> HttpResponse:
    """The secret is in the answer to the POST itself, so that no session or address ever holds it."""
    made: list[Webhook] = []

    def make(**values: Any) -> None:
        made.append(act(**values, actor=request.user))

    response = ask(request, dialog, form, make, back=back)
    return render(request, "notifications/webhooks/secret.html", {"webhook": made[0]}) if made else response
