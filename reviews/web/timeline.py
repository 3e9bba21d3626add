"""Events as a person reads them: a sentence, the note, and old and new values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from extraction.reading import DATE_FIELDS
from reviews.models import Event, Payment, Reason, Source, State
from reviews.models.invoice import KINDS
from reviews.rules.coding import KINDS as CODE_KINDS
from reviews.rules.details import LABELS
from reviews.web.formatting import day

# What the actor did, and the icon that goes with it.
ACTIONS = {
    "receive": ("received it", "inbox"),
    "read": ("read it", "scan"),
    "ask_model": ("asked the model", "comment"),
    "attempt_failed": ("had to stop an attempt", "alert"),
    "request_review": ("asked for a review", "review"),
    "request_approval": ("found nothing to review, and asked for approval", "check"),
    "recheck": ("checked it again", "retry"),
    "correct": ("reviewed it", "pencil"),
    "add_its_supplier": ("added its supplier", "building"),
    "propose_its_account": ("proposed its bank account", "bank"),
    "waive": ("waived a finding", "flag"),
    "submit": ("submitted it for approval", "send"),
    "approve_step": ("approved one step", "check"),
    "approve": ("approved it", "approve"),
    "approval_blocked": ("found that nobody is able to approve it", "alert"),
    "approval_unblocked": ("found that it can be approved again", "check"),
    "apply_usual_coding": ("applied the supplier's usual coding", "check"),
    "set_usual_coding": ("set the usual coding", "pencil"),
    "add_ledgercode": ("added a code", "plus"),
    "change_ledgercode": ("changed a code", "pencil"),
    "add_rule": ("added an approval rule", "sliders"),
    "change_rule": ("changed an approval rule", "sliders"),
    "move_rule": ("moved an approval rule", "sliders"),
    "remove_rule": ("removed an approval rule", "x"),
    "add_group": ("added a group", "user"),
    "change_group": ("changed a group", "user"),
    "remove_group": ("removed a group", "x"),
    "delegate": ("named a delegate", "user"),
    "end_delegation": ("ended a delegation", "user"),
    "send_digest": ("sent the daily digest", "mail"),
    "decision_refused": ("tried to decide, and was refused", "x"),
    "send_back": ("sent it back", "undo"),
    "reject": ("rejected it", "x"),
    "cancel": ("cancelled it", "x"),
    "fail": ("stopped it", "alert"),
    "retry_reading": ("had it read again", "retry"),
    "retry_screening": ("had it checked again", "retry"),
    "resume": ("resumed its work", "retry"),
    "failures_piling_up": ("told the admins that failures are piling up", "bell"),
    "make_backup": ("made a backup", "download"),
    "make_faulty_backup": ("made a backup, and found faults in what it holds", "alert"),
    "restore_backup": ("restored a backup", "undo"),
    "reopen": ("reopened it", "undo"),
    "close": ("closed it", "check"),
    "export": ("put it in a payment run", "bank"),
    "settle": ("marked it paid", "approve"),
    "reverse_payment": ("reversed its payment", "undo"),
    "hold": ("put it on hold", "pause"),
    "release_hold": ("ended the hold", "clock"),
    "remind": ("sent a reminder", "bell"),
    "escalate": ("told the admins that it is late", "bell"),
    "comment": ("commented", "comment"),
    "download": ("downloaded the file", "download"),
    "duplicate_received": ("stopped a duplicate of it", "copy"),
    "add_supplier": ("added the supplier", "building"),
    "change_supplier": ("changed the supplier", "pencil"),
    "forget_lessons": ("cleared what the reader had learned", "x"),
    "propose_account": ("proposed a bank account", "bank"),
    "import_account": ("imported a bank account", "bank"),
    "block_supplier": ("blocked the supplier", "pause"),
    "unblock_supplier": ("lifted the block", "undo"),
    "merge_supplier": ("merged two suppliers", "copy"),
    "find_double_payment": ("found that it may have been paid twice", "alert"),
    "add_order": ("added the order", "plus"),
    "change_order": ("changed the order", "pencil"),
    "import_table": ("imported a table", "upload"),
    "change_controls": ("changed the controls", "sliders"),
    "verify_account": ("verified a bank account", "approve"),
    "retire_account": ("retired a bank account", "x"),
    "create_payment_run": ("made the payment run", "bank"),
    "ask_to_void": ("asked to void the run", "alert"),
    "void_run": ("confirmed that the run is void", "x"),
    "keep_run": ("kept the run", "check"),
    "add_payingaccount": ("added a paying account", "bank"),
    "change_payingaccount": ("changed a paying account", "pencil"),
    "create_ledger_export": ("made the ledger export", "download"),
    "export_to_ledger": ("exported it to the ledger", "download"),
    "enter_in_ledger": ("entered it in the ledger by hand", "pencil"),
    "ledger_differs": ("found that the ledger needs a look", "alert"),
    "ledger_agrees": ("found that the ledger agrees again", "check"),
    "correct_ledger": ("corrected it in the ledger", "pencil"),
    "release_from_ledger": ("took it out of the ledger, so that it can go again", "undo"),
    "release_ledger_export": ("let the export's invoices go again", "undo"),
    "export_month_end": ("exported a month-end list", "download"),
    "add_webhook": ("added a webhook", "send"),
    "change_webhook": ("changed a webhook", "send"),
    "remove_webhook": ("removed a webhook", "x"),
    "rotate_webhook_secret": ("rotated a webhook's secret", "shield"),
    "test_webhook": ("tested a webhook", "send"),
    "send_webhook_again": ("had webhook deliveries sent again", "send"),
    "receive_mail": ("received the mail", "mail"),
    "receive_mail_again": ("received the same mail again", "copy"),
    "flag_mail": ("found no invoice in it", "alert"),
    "finish_mail": ("dealt with the mail", "check"),
    "take_part": ("took a file as an invoice", "inbox"),
    "set_aside": ("filed it away", "file"),
    "restore": ("ruled that it is an invoice", "undo"),
    "reminder_received": ("filed a reminder for it", "bell"),
    "reminder_unmatched": ("found no invoice that it names", "alert"),
    "write_to_supplier": ("wrote to the supplier", "send"),
    "send_test_mail": ("tested outgoing mail", "send"),
    "sign_in_to_mailbox": ("signed in to a mailbox", "mail"),
    "mailbox_down": ("could not fetch mail", "alert"),
    "send_again": ("had a mail sent again", "send"),
    "add_user": ("added a person", "user"),
    "change_user": ("changed a person", "user"),
    "lock_out": ("locked a person out after failed sign-ins", "alert"),
    "unlock_user": ("lifted a person's lock-out", "user"),
    "unlock_addresses": ("lifted the lock-out of addresses", "shield"),
    "request_password_reset": ("was asked for a password reset link", "mail"),
    "reset_password": ("reset their password by mail", "user"),
    "add_second_factor": ("set up a second factor", "shield"),
    "remove_second_factor": ("removed a second factor", "x"),
    "renew_recovery_codes": ("made new recovery codes", "shield"),
    "use_recovery_code": ("signed in with a recovery code", "shield"),
    "follow_groups": ("set a person's roles from their groups", "user"),
    "create_api_token": ("made an API token", "keyboard"),
    "revoke_api_token": ("revoked an API token", "x"),
    "add_company": ("set up the company", "sliders"),
    "change_company": ("changed the settings", "sliders"),
    "add_mailbox": ("added a mailbox", "mail"),
    "change_mailbox": ("changed a mailbox", "mail"),
    "add_outgoingserver": ("set up outgoing mail", "send"),
    "change_outgoingserver": ("changed outgoing mail", "send"),
    "add_modelendpoint": ("connected a model", "sliders"),
    "change_modelendpoint": ("changed the model", "sliders"),
    "export_invoices": ("exported a list of invoices", "download"),
    "export_evidence": ("exported an evidence pack", "download"),
    "export_head": ("exported the head of the chain", "download"),
}
_LABELS = {
    **LABELS,
    "po_required": "Needs a purchase order",
    "is_active": "Active",
    "sso_issuer": "Identity provider",
    "sso_subject": "Id at the provider",
    "terms_days": "Terms (days)",
}


@dataclass(frozen=True, slots=True)
class Change:
    label: str
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class Entry:
    event: Event
    who: str
    did: str
    icon: str
    changes: tuple[Change, ...]
    facts: tuple[str, ...]


def entries(events: Iterable[Event]) -> list[Entry]:
    """Give it events with `select_related("actor")`."""
    return [entry(event) for event in events]


def entry(event: Event) -> Entry:
    did, icon = ACTIONS.get(event.action, (event.action.replace("_", " "), "dot"))
    who = str(event.actor) if event.actor else "InvoiceFlow"
    return Entry(
        event, who, did, icon, describe_changes(event.changes), tuple(_facts(event.action, event.data))
    )


def describe_changes(changes: dict[str, Any]) -> tuple[Change, ...]:
    """Takes values as events store them: JSON, with dates and amounts as text."""
    described: list[Change] = []
    for name, (old, new) in changes.items():
        if name == "lines":
            described += _line_changes(old, new)
        else:
            label = _LABELS.get(name) or name.removeprefix("is_").replace("_", " ").capitalize()
            described.append(Change(label, _value(name, old), _value(name, new)))
    return tuple(described)


def _value(name: str, value: Any) -> str:
    if value in (None, ""):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if name in DATE_FIELDS:
        return day(date.fromisoformat(value))
    if name == "states":
        return ", ".join(State(state).label for state in value)
    if name == "payment_method":
        return Payment.Method(value).label
    return (KINDS | CODE_KINDS)[value] if name == "kind" else str(value)


def _line_changes(old: list[dict[str, Any]], new: list[dict[str, Any]]) -> Iterator[Change]:
    before, after = [_line(line) for line in old], [_line(line) for line in new]
    gone, added = (
        [line for line in before if line not in after],
        [line for line in after if line not in before],
    )
    for index in range(max(len(gone), len(added))):
        yield Change("Line", "".join(gone[index : index + 1]), "".join(added[index : index + 1]))


def _line(line: dict[str, Any]) -> str:
    price = " × ".join(filter(None, [line["quantity"], line["unit_price"]]))
    return ", ".join(filter(None, [line["description"], price, line["amount"]]))


def _facts(action: str, data: dict[str, Any]) -> Iterator[str]:
    for name, describe in _FACTS.items():
        if data.get(name):
            yield describe(data)
    for finding in data.get("findings", ()):
        yield ": ".join(filter(None, [LABELS.get(finding["field"]), finding["message"]]))
    if data.get("attempt", 0) > 1 or action == "attempt_failed":
        yield f"Attempt {data['attempt']}"


_FACTS: dict[str, Any] = {
    "file_name": lambda data: f"{Source(data['source']).label}: {data['file_name']}",
    "api_token": lambda data: f"Through the API token “{data['api_token']['name']}”",
    "scopes": lambda data: ", ".join(data["scopes"]),
    "owner": lambda data: f"It was {data['owner']}'s",
    "sender": lambda data: f"From {data['sender']}",
    "recipient": lambda data: f"To {data['recipient']}",
    "address": lambda data: f"Network address: {data['address']}",
    "groups": lambda data: "Groups: " + ", ".join(data["groups"]),
    "split_from": lambda data: f"Split from #{data['split_from']}, {data['pages']}",
    "reminder": lambda data: f"The reminder is #{data['reminder']}",
    "reason": lambda data: Reason(data["reason"]).label,
    "message": lambda data: data["message"],
    "confirmed": lambda data: "Confirmed: " + ", ".join(LABELS[name].lower() for name in data["confirmed"]),
    "duplicate": lambda data: f"The duplicate is invoice #{data['duplicate']}",
    "discriminator": lambda data: "Ruled not to be a duplicate",
    "step_name": lambda data: f"Step: {data['step_name']}",
    "on_behalf_of": lambda data: f"Standing in for {data['on_behalf_of']}",
    "new_policy_version": lambda data: f"The rules are now at version {data['new_policy_version']}",
    "own_work": lambda data: "Their own work, allowed by the small-team setting",
    "until": lambda data: f"Until {day(date.fromisoformat(data['until']))}",
    "account": lambda data: data["account"],
    "ledger_export": lambda data: f"Ledger export {data['ledger_export']}",
    "as_of": lambda data: f"As of {day(date.fromisoformat(data['as_of']))}",
    "merged": lambda data: f"{data['merged']} became part of {data['kept']}",
    "run": lambda data: f"Payment run {data['run']}",
    "transfer": lambda data: f"Transfer {data['transfer']}",
    "method": lambda data: Payment.Method(data["method"]).label,
    "status": lambda data: Payment.Status(data["status"]).label,
}
