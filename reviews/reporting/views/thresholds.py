"""The confidence thresholds and spot checks, beside what a change would have done to past invoices."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from reviews.companies.services import save_company
from reviews.invoices.fields import LABELS
from reviews.invoices.models import Invoice
from reviews.reporting.forms import ThresholdsForm
from reviews.reporting.selectors import threshold_preview
from reviews.reporting.selectors.threshold_preview import Effect, Outcome, Past
from reviews.reporting.views.charts import Figure
from reviews.ui.access import Request, for_admins
from reviews.ui.dialogs import SAVED, Dialog, ask, posted, saving
from reviews.ui.paging import page_of

MOVES = {"freed": "Would no longer need review", "held": "Would now need review"}
FINDS: dict[str, str] = {
    Outcome.CORRECTED: "Corrected by a reviewer",
    Outcome.REJECTED: "Rejected",
    Outcome.UNCHANGED: "Found right by a reviewer",
    Outcome.UNEXAMINED: "Not reviewed",
}


@dataclass(frozen=True, slots=True)
class Move:
    """The invoices that a change would send the other way, and what people found in them."""

    total: Figure
    finds: dict[str, Figure]


@for_admins
def thresholds(request: Request) -> HttpResponse:
    """Numbers in the query are a proposal, which fills the form and is not saved."""
    proposal = ThresholdsForm(posted(request) or _proposed(request))
    if request.method == "GET" and request.htmx.target == "effect":
        return render(request, "reporting/_threshold_preview.html", _preview(request, proposal))
    form = ThresholdsForm(posted(request), initial=proposal.data)
    dialog = Dialog("Reading and spot checks", "Save", SAVED, template="reporting/thresholds.html")
    act = saving(request, save_company)
    return ask(request, dialog, form, act, back=request.path, context=_preview(request, proposal))


@for_admins
@require_safe
def moved_invoices(request: Request) -> HttpResponse:
    proposal = ThresholdsForm(_proposed(request))
    move, find = request.GET.get("move", "freed"), request.GET.get("find")
    if not proposal.is_valid() or move not in MOVES or find not in (None, *FINDS):
        raise Http404
    moved = _moves(threshold_preview.effect(present=request.company, proposed=proposal.instance))[move]
    ids = [past.invoice_id for past in reversed(moved) if find in (None, past.outcome)]
    page = page_of(request, ids)
    invoices = Invoice.objects.filter(pk__in=list(page)).for_lists()
    context = {
        "title": MOVES[move],
        "find": FINDS.get(find or ""),
        "proposed": proposal.instance,
        "back": reverse("thresholds", query=proposal.cleaned_data),
        "page": page,
        "invoices": [(i, [LABELS[name] for name in i.corrected_fields or ()]) for i in invoices.reverse()],
    }
    return render(request, "reporting/affected_invoices.html", context)


def _proposed(request: Request) -> dict[str, object]:
    return {n: request.GET.get(n, getattr(request.company, n)) for n in ThresholdsForm.base_fields}


def _preview(request: Request, proposal: ThresholdsForm) -> dict[str, object]:
    if not proposal.is_valid():
        return {"effect": None}
    effect = threshold_preview.effect(present=request.company, proposed=proposal.instance)
    moves = {name: _move(name, moved, proposal) for name, moved in _moves(effect).items() if moved}
    return {
        "effect": effect,
        "is_changed": proposal.has_changed(),
        "difference": abs(effect.more_skipped),
        "moves": moves,
    }


def _moves(effect: Effect) -> dict[str, Sequence[Past]]:
    return {"freed": effect.freed, "held": effect.held}


def _move(name: str, moved: Sequence[Past], proposal: ThresholdsForm) -> Move:
    def url(**query: str) -> str:
        return reverse("moved_invoices", query={**proposal.cleaned_data, "move": name, **query})

    finds = {
        find: Figure(label, sum(past.outcome == find for past in moved), url(find=find))
        for find, label in FINDS.items()
    }
    return Move(Figure(MOVES[name], len(moved), url()), finds)
