"""Ledger codes, approval rules, groups and delegations, made by the admin through the real services."""

from datetime import timedelta
from decimal import Decimal

from reviews.approvals.services import delegations, groups, policy
from reviews.coding.services import coding
from reviews.reviewing.services import review
from reviews.suppliers.services import default_coding
from tests.support.invoices import fresh, the_supplier
from tests.support.people import the, the_company

CODES = {
    "account": {"5000": "Paper", "6000": "Rent"},
    "cost_centre": {"WORKS": "Workshop", "OFFICE": "Office"},
    "tax_code": {"S20": "Standard"},
}


def add_codes():
    """Returns them by code."""
    return {
        code: coding.save_code(values={"kind": kind, "code": code, "name": name}, actor=the("admin"))
        for kind, names in CODES.items()
        for code, name in names.items()
    }


def set_usual(*splits):
    default_coding.save(supplier_id=the_supplier().pk, splits=splits, actor=the("reviewer"))


def code(invoice, *splits, actor=None, **options):
    """Also confirms the total, which `invoice_in` leaves in doubt."""
    work = review.ReviewInput(invoice.details, confirmed=frozenset(["total"]), coding=splits, **options)
    review.correct(
        invoice_id=invoice.pk, revision=invoice.revision, review=work, actor=actor or the("reviewer")
    )
    return fresh(invoice)


def add_rule(*steps, at_least=0, name="Large", **conditions):
    """Each step is a person, a group, or None for any manager. An amount is in euros."""
    if at_least:
        conditions = {"currency": "EUR", "at_least": Decimal(at_least), **conditions}
    return policy.save_rule(name=name, steps=steps, actor=the("admin"), **conditions)


def add_group(name, *members, group_id=None):
    return groups.save_group(name=name, members=members, group_id=group_id, actor=the("admin"))


def delegate(manager, deputy, first=0, last=5, *, actor=None):
    """`first` and `last` count days from today."""
    first_day, last_day = (the_company().today() + timedelta(days=days) for days in (first, last))
    return delegations.add_delegation(
        manager=manager, delegate=deputy, first_day=first_day, last_day=last_day, actor=actor or manager
    )
