"""The menu, with a count beside each queue that holds work for this person."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import SimpleLazyObject

from reviews.accounts.models import STAFF, Role, User
from reviews.approvals.selectors import approvers
from reviews.intake.mail.limits import MAX_MAIL_BYTES
from reviews.intake.models import Mail
from reviews.invoices.models import Invoice, State
from reviews.ledger.services import ledger
from reviews.ui.access import EVERYONE

MOST_COUNTED = 99


@dataclass(frozen=True, slots=True)
class Place:
    label: str
    route: str
    icon: str
    roles: tuple[Role, ...] = EVERYONE
    work: Callable[[User], QuerySet[Any] | None] = lambda user: None


@dataclass(frozen=True, slots=True)
class Link:
    label: str
    url: str
    icon: str
    count: str
    is_current: bool


def _in_state(state: State) -> Callable[[User], QuerySet[Invoice]]:
    return lambda user: Invoice.objects.filter(state=state).not_held()


MENU = (
    (
        Place("Home", "home", "home"),
        Place("Review", "review_next", "review", (Role.REVIEWER,), _in_state(State.NEEDS_REVIEW)),
        Place(
            "Approvals",
            "approvals",
            "approve",
            (Role.MANAGER,),
            lambda u: approvers.waiting_for(u).not_held(),
        ),
        Place("Payments", "payments", "bank", (Role.PAYER, Role.AUDITOR), _in_state(State.PAYMENT_READY)),
        Place(
            "Ledger", "ledger", "download", (Role.PAYER, Role.AUDITOR), lambda _: ledger.differing_entries()
        ),
        Place(
            "Failures",
            "failures",
            "alert",
            (Role.ADMIN, Role.AUDITOR),
            lambda _: Invoice.objects.open_failures(),
        ),
    ),
    (
        Place("Invoices", "invoices", "file"),
        Place("Suppliers", "suppliers", "building"),
        Place("Orders", "orders", "copy"),
        Place("Mail", "mails", "mail", work=lambda u: Mail.objects.tasks() if u.is_reviewer else None),
        Place("Dashboard", "dashboard", "chart"),
    ),
    (
        Place("Imports", "imports", "upload", (Role.REVIEWER, Role.ADMIN, Role.AUDITOR)),
        Place("Audit trail", "audit", "shield", (Role.ADMIN, Role.AUDITOR)),
        Place("API tokens", "api_tokens", "keyboard"),
        Place("Status", "status", "pulse", (Role.ADMIN, Role.AUDITOR)),
        Place("Settings", "settings", "sliders", (Role.ADMIN, Role.AUDITOR)),
    ),
)
SETTINGS_PAGES = (
    ("settings", "Company"),
    ("people", "People"),
    ("sign_in_settings", "Signing in"),
    ("all_api_tokens", "API tokens"),
    ("approval_rules", "Approval rules"),
    ("ledger_codes", "Coding"),
    ("paying_accounts", "Paying"),
    ("mailboxes", "Mailboxes"),
    ("outgoing_mail", "Outgoing mail"),
    ("webhooks", "Webhooks"),
    ("workflow_settings", "Deadlines"),
    ("thresholds", "Reading"),
    ("controls", "Controls"),
    ("model_settings", "Model"),
)


def navigation(request: HttpRequest) -> dict[str, object]:
    """A context processor. It is lazy, so fragments that show no menu cost no queries."""
    user = getattr(request, "user", None)
    if user is None or not user.is_authenticated:
        return {}
    return {
        "can_upload": user.holds(*STAFF),
        "max_upload_bytes": MAX_MAIL_BYTES,
        "settings_pages": SETTINGS_PAGES,
        "menu": SimpleLazyObject(lambda: _menu(user, request.path)),
        "unseen_notices": SimpleLazyObject(lambda: _badge(user.notices.filter(seen=False))),
    }


def _menu(user: User, path: str) -> list[list[Link]]:
    groups = [[_link(place, user, path) for place in group if user.holds(*place.roles)] for group in MENU]
    return [group for group in groups if group]


def _link(place: Place, user: User, path: str) -> Link:
    url = reverse(place.route)
    is_current = path == url if url == "/" else path.startswith(url)
    return Link(place.label, url, place.icon, _badge(place.work(user)), is_current)


def _badge(rows: QuerySet[Any] | None) -> str:
    """Every page shows it, so a long queue is not counted to its end."""
    count = 0 if rows is None else rows.order_by().values("pk")[: MOST_COUNTED + 1].count()
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")
