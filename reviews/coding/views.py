"""Pages for ledger codes and for a supplier's default coding."""

from functools import partial

from django.contrib import messages
from django.db.models import Count
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from reviews.accounts.models import Role
from reviews.coding.forms import CodingForm, CodingRequiredForm, LedgerCodeForm
from reviews.coding.models import LedgerCode
from reviews.coding.rules import KINDS
from reviews.coding.selectors import supplier_coding
from reviews.coding.services import coding
from reviews.core.errors import RefusedError
from reviews.suppliers.models import Supplier
from reviews.suppliers.services import default_coding
from reviews.ui.access import Request, allow
from reviews.ui.dialogs import Dialog, handle_form, post_data
from reviews.ui.paging import paginate


@allow(Role.ADMIN, readers=(Role.AUDITOR,))
@require_safe
def ledger_codes(request: Request) -> HttpResponse:
    kind = _requested_kind(request)
    counts = dict(LedgerCode.objects.order_by().values_list("kind").annotate(Count("pk")))
    context = {
        "kind": kind,
        "label": KINDS[kind].lower(),
        "kinds": [(each, f"{label}s", counts.get(each, 0)) for each, label in KINDS.items()],
        "page": paginate(request, LedgerCode.objects.filter(kind=kind).order_by("-is_active", "code")),
    }
    return render(request, "coding/codes.html", context)


@allow(Role.ADMIN)
def ledger_code(request: Request, pk: int | None = None) -> HttpResponse:
    row = get_object_or_404(LedgerCode, pk=pk) if pk else LedgerCode(kind=_requested_kind(request))
    form = LedgerCodeForm(post_data(request), initial=model_to_dict(row))
    form.fields["kind"].disabled = form.fields["code"].disabled = bool(pk)
    if row.kind != "tax_code":
        del form.fields["tax_percent"], form.fields["tax_is_cost"]

    def save(**values: object) -> None:
        coding.save_code(values=values, actor=request.user, code_id=pk)

    kind = form.cleaned_data["kind"] if form.is_valid() else row.kind
    dialog = Dialog(f"Edit {row}" if pk else "Add a code", "Save", "The code is saved.")
    return handle_form(request, dialog, form, save, back=f"{reverse('ledger_codes')}?kind={kind}")


@allow(Role.ADMIN)
def require_coding(request: Request) -> HttpResponse:
    form = CodingRequiredForm(post_data(request), initial={"is_required": request.company.coding_required})
    dialog = Dialog("Is coding required?", "Save", "The setting is saved.")
    return handle_form(
        request, dialog, form, partial(coding.set_required, actor=request.user), back="ledger_codes"
    )


@allow(Role.REVIEWER, Role.ADMIN)
def edit_default_coding(request: Request, pk: int) -> HttpResponse:
    supplier = get_object_or_404(Supplier, pk=pk)
    form, problem = CodingForm(supplier_coding(pk), post_data(request)), ""
    if form.rows.is_valid():
        try:
            default_coding.save(supplier_id=pk, splits=form.coding(), actor=request.user)
        except RefusedError as refusal:
            problem = str(refusal)
        else:
            messages.success(request, "The default coding is saved.")
            return redirect(supplier)
    return render(request, "coding/usual.html", {"supplier": supplier, "coding": form, "problem": problem})


def _requested_kind(request: Request) -> str:
    return kind if (kind := request.GET.get("kind", "")) in KINDS else "account"
