"""Pages to upload a table, preview it and confirm the import."""

from datetime import date

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from reviews.accounts.models import Role
from reviews.core.errors import RefusedError
from reviews.imports.formats.cells import format_value
from reviews.imports.forms import NotationForm, UploadForm
from reviews.imports.models import TableImport
from reviews.imports.services import imports
from reviews.imports.services.importers.base import RowResult
from reviews.suppliers.services.suppliers import EDITOR_ROLES
from reviews.ui.access import Request, allow
from reviews.ui.dialogs import post_data, refusals_shown_in
from reviews.ui.formatting import day
from reviews.ui.paging import paginate

MAX_SHOWN = 100  # Of rows, and of problems.
LOCK_SECONDS = 15  # Other requests wait 30 for the write lock, and the checks after the last row need some.


@allow(*EDITOR_ROLES, readers=(Role.AUDITOR,))
def import_list(request: Request) -> HttpResponse:
    initial = {"table": request.GET.get("table")}
    form = UploadForm(request.user, post_data(request), request.FILES or None, initial=initial)
    if form.is_valid():
        table, file = form.cleaned_data["table"], form.cleaned_data["file"]
        with refusals_shown_in(form, "file"):
            return redirect(imports.upload(table=table, file=file, name=file.name, actor=request.user))
    imported = TableImport.objects.exclude(imported_at=None).select_related("imported_by")
    page = paginate(request, imported.order_by("-imported_at"))
    context = {
        "form": form if request.user.holds(*EDITOR_ROLES) else None,
        "importers": [(each.label, each.columns) for each in imports.IMPORTERS.values()],
        "page": page,
        "batches": [(batch, imports.IMPORTERS[batch.table].label) for batch in page],
    }
    return render(request, "imports/list.html", context)


@allow(*EDITOR_ROLES)
def import_preview(request: Request, pk: int) -> HttpResponse:
    batch, form = get_object_or_404(TableImport, pk=pk), NotationForm(request.GET)
    if batch.imported_at:
        messages.success(request, f"{batch} has already been imported.")
        return redirect("imports")
    process = imports.run if request.method == "POST" else imports.preview
    try:
        report = process(batch=batch, notation=form.notation(), actor=request.user, seconds=LOCK_SECONDS)
    except RefusedError as refusal:
        messages.error(request, str(refusal))
        return redirect(request.get_full_path() if request.method == "POST" else "imports")
    if request.method == "POST":
        messages.success(request, f"{batch} was imported: {report.summary}.")
        return redirect("imports")
    rows = sorted(report.rows, key=lambda row: row[1] is RowResult.UNCHANGED)[:MAX_SHOWN]
    context = {
        "batch": batch,
        "label": imports.IMPORTERS[batch.table].label,
        "form": form,
        "report": report,
        "problems": report.problems[:MAX_SHOWN],
        "rows": [
            (record.number, result, [_format_cell(record.values.get(c.name, "")) for c in report.columns])
            for record, result in rows
        ],
    }
    return render(request, "imports/preview.html", context)


def _format_cell(value: object) -> str:
    return day(value) if isinstance(value, date) else format_value(value)
