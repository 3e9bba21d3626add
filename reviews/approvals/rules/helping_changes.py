"""Describe the changes to orders, suppliers and settings that can help a waiting invoice pass."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from reviews.approvals.rules.briefing import BriefingItem, format_audit_value
from reviews.core.text import with_full_stop
from reviews.purchasing.rules import parse_order_amount

# Events whose subject is the invoice's own supplier or order.
RECORD_ACTIONS = (
    *("add_supplier", "change_supplier", "unblock_supplier", "merge_supplier", "set_usual_coding"),
    *("add_order", "change_order"),
)
# Events that can affect any invoice.
SETTINGS_ACTIONS = (
    *("change_controls", "change_company", "change_ledgercode"),
    *("add_rule", "change_rule", "move_rule", "remove_rule"),
)


@dataclass(frozen=True, slots=True)
class InvoiceTraits:
    """The facts that decide whether a change affects an invoice."""

    currency: str
    names_an_order: bool
    came_by_mail: bool
    codes: frozenset[str]  # The ledger codes in the invoice's coding.
    has_foreign_rules: bool  # Some approval rule is in another currency.


_Loosens = Callable[[Any, Any, InvoiceTraits], bool]  # Takes the old value and the new one.


def _always(old: Any, new: Any, traits: InvoiceTraits) -> bool:
    return True


def _switched_off(old: Any, new: Any, traits: InvoiceTraits) -> bool:
    return bool(old) and not new


def _lowered(old: Any, new: Any, traits: InvoiceTraits) -> bool:
    return Decimal(new) < Decimal(old)


def _order_raised(old: str, new: str, traits: InvoiceTraits) -> bool:
    (before, old_currency), (after, currency) = parse_order_amount(old), parse_order_amount(new)
    return currency != old_currency or after > before


def _tolerance_raised(old: Any, new: Any, traits: InvoiceTraits) -> bool:
    return traits.names_an_order and Decimal(new) > Decimal(old)


def _name_added(old: str | None, new: str, traits: InvoiceTraits) -> bool:
    return any(name.strip() not in (old or "") for name in new.replace(",", "\n").splitlines())


# For each action: what was changed, and each field that counts, with its label and its test.
_LOOSENING_FIELDS: dict[str, tuple[str, dict[str, tuple[str, _Loosens]]]] = {
    "change_order": (
        "order {}",
        {
            "amount": ("amount", _order_raised),
            "number": ("number", _always),
            "supplier": ("supplier", _always),
            "is_closed": ("closed", _switched_off),
        },
    ),
    "change_supplier": (
        "the supplier",
        {
            "name": ("name", _always),
            "other_names": ("other names", _name_added),
            "tax_id": ("tax id", _always),
            "currency": ("usual currency", lambda old, new, traits: old not in ("", None, traits.currency)),
            "payment_method": ("paid by", _always),
            "po_required": ("needs an order", _switched_off),
            "email": ("email", lambda old, new, traits: traits.came_by_mail and _domain(old) != _domain(new)),
        },
    ),
    "change_controls": (
        "the controls",
        {
            "tolerance_percent": ("order tolerance (%)", _tolerance_raised),
            "tolerance_amount": ("order tolerance", _tolerance_raised),
            "review_unknown_orders": (
                "review unknown orders",
                lambda _, new, traits: traits.names_an_order and not new,
            ),
            "unusual_multiple": ("unusual above (times)", lambda old, new, _: old and not 0 < new <= old),
            "other_names": ("our other names", _name_added),
        },
    ),
    "change_company": (
        "the settings",
        {
            "name": ("company name", lambda old, new, traits: bool(old)),
            "coding_required": ("coding required", _switched_off),
            "key_confidence": ("threshold for key fields", _lowered),
            "payment_confidence": ("threshold for payment fields", _lowered),
        },
    ),
    "change_rule": ("the approval rule “{}”", {name: (name, _always) for name in ("conditions", "steps")}),
    "move_rule": ("the approval rule “{}”", {"place": ("place", _always)}),
}


def describe_change(
    who: str, action: str, subject: str, changes: Mapping[str, Sequence[Any]], traits: InvoiceTraits
) -> BriefingItem | None:
    """Describe an event since the invoice arrived, if the event may have helped the invoice pass."""
    new = {name: values[1] for name, values in changes.items()}
    is_warning = True
    match action:
        case "add_order":
            change = f"added order {subject}, for {new['amount']}"
        case "add_supplier":
            change = "added the supplier" + ", as one that needs no order" * (new.get("po_required") is False)
            is_warning = False  # Every new supplier starts so.
        case "unblock_supplier":
            change = "lifted the block on the supplier"
        case "merge_supplier":
            change = "merged another supplier into this one"
        case "set_usual_coding":
            old, coding = (format_audit_value("coding", value) for value in changes["coding"])
            change = f"changed the supplier's default coding from {old} to {coding}"
            is_warning = bool(changes["coding"][0])
        case "change_ledgercode" if new.get("is_active") and _is_in_coding(subject, traits):
            change = f"put the code {subject} back in use"
        case "remove_rule":
            change = f"removed the approval rule “{subject}”"
        case "add_rule" if traits.has_foreign_rules and f" {traits.currency}" in new["conditions"]:
            change = f"added the approval rule “{subject}”, for {traits.currency}"
        case _:
            what, fields = _LOOSENING_FIELDS.get(action, ("", {}))
            parts = [
                f"{label} from " + " to ".join(format_audit_value(name, value) for value in changes[name])
                for name, (label, loosens) in fields.items()
                if name in changes and loosens(changes[name][0], new[name], traits)
            ]
            if not parts:
                return None
            change = f"changed {what.format(subject)}: {'; '.join(parts)}"
    return BriefingItem(with_full_stop(f"After the invoice arrived, {who} {change}"), is_warning)


def _is_in_coding(subject: str, traits: InvoiceTraits) -> bool:
    """The audit trail names a ledger code as the code, a space and its name."""
    return any(f"{subject} ".startswith(f"{code} ") for code in traits.codes)


def _domain(address: str | None) -> str:
    return (address or "").rpartition("@")[2].lower()
