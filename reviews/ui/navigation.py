"""The main menu, with a count beside each of the user's work queues, and the settings tabs."""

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

MAX_BADGE_COUNT = 99
_PAYERS = (Role.PAYER, Role.AUDITOR)  # Auditors may look at these pages.
_ADMINS = (Role.ADMIN, Role.AUDITOR)


@dataclass(frozen=True, slots=True)
class MenuItem:
    label: str
    route: str
    icon: str
    roles: tuple[Role, ...] = EVERYONE
    queue: Callable[[User], QuerySet[Any] | None] = lambda user: None


def _in_state(state: State) -> Callable[[User], QuerySet[Invoice]]:
    return lambda user: Invoice.objects.filter(state=state).not_held()


MENU = (
    (
        MenuItem("Home", "home", "home"),
        MenuItem("Review", "review_next", "review", (Role.REVIEWER,), _in_state(State.NEEDS_REVIEW)),
        MenuItem(
            "Approvals",
            "approvals",
            "approve",
            (Role.MANAGER,),
            lambda u: approvers.waiting_for(u).not_held(),
        ),
        MenuItem("Payments", "payments", "bank", _PAYERS, _in_state(State.PAYMENT_READY)),
        MenuItem("Ledger", "ledger", "download", _PAYERS, lambda _: ledger.differing_entries()),
        MenuItem("Failures", "failures", "alert", _ADMINS, lambda _: Invoice.objects.open_failures()),
    ),
    (
        MenuItem("Invoices", "invoices", "file"),
        MenuItem("Suppliers", "suppliers", "building"),
        MenuItem("Purchase orders", "orders", "copy"),
        MenuItem("Mail", "mails", "mail", queue=lambda u: Mail.objects.tasks() if u.is_reviewer else None),
        MenuItem("Dashboard", "dashboard", "chart"),
    ),
    (
        MenuItem("Imports", "imports", "upload", (Role.REVIEWER, Role.ADMIN, Role.AUDITOR)),
        MenuItem("Audit trail", "audit", "shield", _ADMINS),
        MenuItem("API tokens", "api_tokens", "keyboard"),
        MenuItem("System status", "status", "pulse", _ADMINS),
        MenuItem("Settings", "settings", "sliders", _ADMINS),
    ),
)
SETTINGS_PAGES = (
    ("settings", "Company"),
    ("people", "Users"),
    ("sign_in_settings", "Sign-in"),
    ("all_api_tokens", "API tokens"),
    ("approval_rules", "Approval rules"),
    ("ledger_codes", "Coding"),
    ("paying_accounts", "Paying accounts"),
    ("mailboxes", "Mailboxes"),
    ("outgoing_mail", "Outgoing mail"),
    ("webhooks", "Webhooks"),
    ("workflow_settings", "Deadlines"),
    ("thresholds", "Review thresholds"),
    ("controls", "Controls"),
    ("model_settings", "Language model"),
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
        "menu": SimpleLazyObject(lambda: _build_menu(user, request.path)),
        "unseen_notices": SimpleLazyObject(lambda: _badge(user.notices.filter(seen=False))),
    }


def _build_menu(user: User, path: str) -> list[list[dict[str, object]]]:
    groups = [[_build_link(item, user, path) for item in group if user.holds(*item.roles)] for group in MENU]
    return [group for group in groups if group]


def _build_link(item: MenuItem, user: User, path: str) -> dict[str, object]:
    url = reverse(item.route)
    is_current = path == url if url == "/" else path.startswith(url)
    return {"item": item, "url": url, "count": _badge(item.queue(user)), "is_current": is_current}


def _badge(rows: QuerySet[Any] | None) -> str:
    """Counting stops at the maximum, because every page shows the badge."""
    count = 0 if rows is None else rows.order_by().values("pk")[: MAX_BADGE_COUNT + 1].count()
    return f"{MAX_BADGE_COUNT}+" if count > MAX_BADGE_COUNT else str(count or "")
