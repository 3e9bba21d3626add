"""Importing a table: choose the file, see what it would do, then confirm."""

from datetime import date
from decimal import Decimal

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from reviews.accounts.models import Role
from reviews.core.errors import RefusedError
from reviews.imports.forms import NotationForm, UploadForm
from reviews.imports.models import TableImport
from reviews.imports.services import imports as importing
from reviews.imports.services.importers.base import Outcome
from reviews.suppliers.services.suppliers import KEEPERS
from reviews.ui.access import Request, allow
from reviews.ui.dialogs import posted, refusals_shown_in
from reviews.ui.formatting import day
from reviews.ui.paging import page_of

SHOWN = 100  # Rows, and problems.
SECONDS = 15  # Other requests wait 30 for the write lock, and the checks after the last row need some.


@allow(*KEEPERS, readers=(Role.AUDITOR,))
def imports(request: Request) -> HttpResponse:
    initial = {"table": request.GET.get("table")}
    form = UploadForm(request.user, posted(request), request.FILES or None, initial=initial)
    if form.is_valid():
        table, file = form.cleaned_data["table"], form.cleaned_data["file"]
        with refusals_shown_in(form, "file"):
            return redirect(importing.upload(table=table, file=file, name=file.name, actor=request.user))
    done = (
        TableImport.objects.exclude(imported_at=None).select_related("imported_by").order_by("-imported_at")
    )
    page = page_of(request, done)
    context = {
        "form": form if request.user.holds(*KEEPERS) else None,
        "importers": [(each.label, each.columns) for each in importing.IMPORTERS.values()],
        "page": page,
        "batches": [(batch, importing.IMPORTERS[batch.table].label) for batch in page],
    }
    return render(request, "imports/list.html", context)


@allow(*KEEPERS)
def one_import(request: Request, pk: int) -> HttpResponse:
    batch, form = get_object_or_404(TableImport, pk=pk), NotationForm(request.GET)
    if batch.imported_at:
        messages.success(request, f"{batch} has been imported.")
        return redirect("imports")
    try:
        if request.method == "POST":
            report = importing.run(batch=batch, notation=form.notation(), actor=request.user, seconds=SECONDS)
            messages.success(request, f"{batch} is imported: {report.summary}.")
            return redirect("imports")
        report = importing.preview(batch=batch, notation=form.notation(), actor=request.user, seconds=SECONDS)
    except RefusedError as refusal:
        messages.error(request, str(refusal))
        return redirect(request.get_full_path() if request.method == "POST" else "imports")
    rows = sorted(report.rows, key=lambda row: row[1] is Outcome.UNCHANGED)[:SHOWN]
    context = {
        "batch": batch,
        "label": importing.IMPORTERS[batch.table].label,
        "form": form,
        "report": report,
        "problems": report.problems[:SHOWN],
        "rows": [
            (record.number, outcome, [_shown(record.values.get(c.name, "")) for c in report.columns])
            for record, outcome in rows
        ],
    }
    return render(request, "imports/preview.html", context)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Decimal):
        return f"{value:,f}"
    return day(value) if isinstance(value, date) else str(value)
