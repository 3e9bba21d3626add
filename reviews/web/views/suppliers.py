"""Suppliers, their bank accounts, and what the reader has learned of them."""

from functools import partial
from typing import Any

from django.db.models import Count, Q
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from reviews.models import BankAccount, Event, Role, Supplier
from reviews.rules.text import identifier_key, name_key, one_line
from reviews.services import bank_accounts, learning
from reviews.services import suppliers as keeping
from reviews.web import timeline
from reviews.web.access import EVERYONE, Request, allow
from reviews.web.dialogs import Dialog, ask, chosen_ids, posted, reporting
from reviews.web.forms.actions import NoteForm
from reviews.web.forms.suppliers import BankAccountForm, SupplierForm, VerificationForm
from reviews.web.paging import page_of
from reviews.workflow.guards import STAFF

RECENT = 20


@allow(*EVERYONE)
@require_safe
def suppliers(request: Request) -> HttpResponse:
    rows = Supplier.objects.annotate(invoice_count=Count("invoices")).prefetch_related("accounts")
    if text := one_line(request.GET.get("q", ""), 200):
        rows = rows.filter(
            Q(name_key__contains=name_key(text)) | Q(tax_id__contains=identifier_key(text) or text)
        )
    return render(
        request, "suppliers/list.html", {"page": page_of(request, rows.order_by("name_key", "pk")), "q": text}
    )


@allow(*EVERYONE)
@require_safe
def supplier(request: Request, pk: int) -> HttpResponse:
    supplier = get_object_or_404(Supplier, pk=pk)
    events = Event.objects.filter(subject=Event.subject_for(supplier)).select_related("actor")
    context = {
        "supplier": supplier,
        "accounts": supplier.accounts.select_related("proposed_by", "verified_by"),
        "invoices": supplier.invoices.for_lists().order_by("-pk")[:RECENT],
        "lessons": supplier.lessons.all() if request.user.holds(Role.ADMIN, Role.AUDITOR) else None,
        "entries": timeline.entries(events.reverse()[:RECENT]),
        "can_edit": request.user.holds(*keeping.KEEPERS),
        "can_verify": request.user.holds(*STAFF),
    }
    return render(request, "suppliers/detail.html", context)


@allow(*keeping.KEEPERS)
def edit_supplier(request: Request, pk: int | None = None) -> HttpResponse:
    supplier = get_object_or_404(Supplier, pk=pk) if pk else None

    def save(**values: Any) -> None:
        keeping.save(supplier_id=pk, values=values, actor=request.user)

    form = SupplierForm(posted(request), initial=model_to_dict(supplier) if supplier else None)
    dialog = Dialog(f"Edit {supplier}" if supplier else "Add a supplier", "Save", "The supplier is saved.")
    return ask(
        request, dialog, form, save, back=supplier.get_absolute_url() if supplier else reverse("suppliers")
    )


@allow(*keeping.KEEPERS)
def propose_account(request: Request, pk: int) -> HttpResponse:
    supplier = get_object_or_404(Supplier, pk=pk)
    intro = "Nothing is paid to it until a second person has verified it."
    dialog = Dialog(
        f"Add a bank account for {supplier}", "Propose account", "The account is proposed.", intro
    )
    form = BankAccountForm(posted(request), initial={"holder_name": supplier.name})
    act = partial(bank_accounts.propose, supplier=supplier, actor=request.user)
    return ask(request, dialog, form, act, back=supplier.get_absolute_url())


@allow(*STAFF)
def verify_account(request: Request, pk: int) -> HttpResponse:
    account = get_object_or_404(BankAccount, pk=pk)
    intro = f"Call {account.supplier} on a number that you had before, not one from an invoice or a mail."
    dialog = Dialog(f"Verify {account}", "Verify", "The account is verified.", intro)
    act = partial(bank_accounts.verify, account_id=pk, actor=request.user)
    return ask(
        request, dialog, VerificationForm(posted(request)), act, back=account.supplier.get_absolute_url()
    )


@allow(*STAFF)
def retire_account(request: Request, pk: int) -> HttpResponse:
    account = get_object_or_404(BankAccount, pk=pk)
    intro = "Invoices that wait to be approved or paid to it go back to review."
    dialog = Dialog(f"Retire {account}", "Retire", "The account is retired.", intro, is_grave=True)
    act = partial(bank_accounts.retire, account_id=pk, actor=request.user)
    return ask(request, dialog, NoteForm(posted(request)), act, back=account.supplier.get_absolute_url())


@allow(Role.ADMIN)
@require_POST
def forget_lessons(request: Request, pk: int) -> HttpResponse:
    supplier = get_object_or_404(Supplier, pk=pk)
    with reporting(request, "The reader has forgotten it."):
        lesson_id = next(iter(chosen_ids(request, "lesson")), None)
        learning.forget(supplier=supplier, lesson_id=lesson_id, actor=request.user)
    return redirect(supplier)
