"""What bears on payment: terms, known wording, corrections, credits and tax rates."""

import hashlib
import json
import re
from decimal import Decimal

import django.core.validators
import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models

from reviews.payments.formats.registry import bank_format_choices

SETTINGS_BY_FORMAT = {
    "sepa": "holder_name iban bic town country sepa_version".split(),
    "nacha": "holder_name bank_name routing_number company_id immediate_origin is_balanced account_number uses_crlf".split(),
}


def true_of_existing_rows(model: str, name: str) -> migrations.SeparateDatabaseAndState:
    """Marks work for `reviews.processing.services.upgrade`, which is slow and can be resumed."""
    return migrations.SeparateDatabaseAndState(
        database_operations=[migrations.AddField(model, name, models.BooleanField(default=True))],
        state_operations=[migrations.AddField(model, name, models.BooleanField(default=False))],
    )


def copy_folder_claims(apps: Apps, schema_editor: object) -> None:
    """Release 0.1.0 kept the watched folder's idempotency keys only in the audit trail."""
    upload, event = apps.get_model("reviews", "KeyedUpload"), apps.get_model("reviews", "Event")
    received = event.objects.filter(action="receive", invoice__source="folder").values_list("invoice", "text")
    rows = ((invoice_id, json.loads(text)["data"]) for invoice_id, text in received.iterator())
    upload.objects.bulk_create(
        (
            upload(key=f"{data['claim']}/{data['sha256']}", sha256=data["sha256"], invoice_ids=[invoice_id])
            for invoice_id, data in rows
            if "claim" in data
        ),
        batch_size=500,
    )


def copy_paying_account_settings(apps: Apps, schema_editor: object) -> None:
    """Each bank format had columns of its own, which one JSON column replaces."""
    for account in apps.get_model("reviews", "PayingAccount").objects.all():
        account.settings = {
            name: getattr(account, name) for name in SETTINGS_BY_FORMAT.get(account.format, ())
        }
        account.save(update_fields=["settings"])


# 0.1.0 made a finding's key from its message. These are the messages of the findings that can be waived, each
# with the constants that lead its parameters; the other parameters are the {} in order. The keys of
# possible_duplicate and unusual_amount never held a message, and stay as they are.
OLD_MESSAGES: dict[str, dict[str, list[str]]] = {
    "totals_mismatch": {"Subtotal and tax come to {}, but the total is {}.": []},
    "xml_differs_from_page": {"{label} is {} on the page, but {} in the data embedded in the file.": []},
    "several_invoices": {"The file seems to hold more than one invoice.": []},
    "suspicious_sender": {"It was sent from {}, which looks like the supplier's {} but is not.": []},
    "other_addressee": {"It is addressed to {}, not to {}.": []},
    "supplier_differs": {
        "The invoice gives {}, but {} has {}.": [],
        "{} was taken for {}, but no tax id or bank account confirms it.": ["guess"],
        "The invoice names {}, but its tax id is that of {}.": ["name"],
        "It is in {}, but {} usually bills in {}.": [],
    },
    "bank_account_changed": {
        "{} is not a verified account of {}. Nothing is paid to it until a second person has verified it.{}": []
    },
    "missing_po": {"The invoice names no purchase order.": []},
    "po_mismatch": {
        "Order {} is not on file.": ["unknown"],
        "Order {} was placed with {}.": ["supplier"],
        "Order {} is in {}, but the invoice is in {}.": ["currency"],
        "Order {} is closed.": ["closed"],
        "It asks for {} before tax, but order {} has {} left of {}.": ["amount"],
    },
    "split_under_limit": {
        "With invoice {} from the same week it comes to {}, yet each stays under the approval limit of {}. "
        "It may be one purchase, split.": []
    },
}


def rekey_findings(apps: Apps, schema_editor: object) -> None:
    """Key each finding by its parameters, so that its waiver holds when its message is reworded."""
    findings = apps.get_model("reviews", "InvoiceFinding").objects
    accounts = apps.get_model("reviews", "BankAccount").objects
    columns = ("pk", "key", "code", "field", "message", "invoice__total_minor")
    rows = findings.filter(code__in=OLD_MESSAGES).values_list(*columns, "invoice__currency")
    for pk, key, code, field, message, total_minor, currency in list(rows):
        if (params := parse_message(code, message)) is None:
            continue
        if code in ("missing_po", "po_mismatch"):
            # These keys also held the total. If it has changed since, the waiver had lapsed already.
            totals = shown_totals(total_minor, currency)
            params += [total for total in totals if key == make_key(code, field, [message, total])]
        elif code == "bank_account_changed" and params[-1]:
            holders = accounts.filter(iban=params[0]).exclude(status="retired")
            names = sorted(holders.values_list("supplier__name", flat=True))
            if params[-1] == f" {params[0]} is on file for {' and '.join(names)}.":
                params[-1] = ", ".join(names)
        findings.filter(pk=pk).update(key=make_key(code, field, params))


def parse_message(code: str, message: str) -> list[str] | None:
    for template, constants in OLD_MESSAGES[code].items():
        pattern = re.escape(template).replace(r"\{label\}", ".*?").replace(r"\{\}", "(.*)")
        if match := re.fullmatch(pattern, message, re.DOTALL):
            return [*constants, *match.groups()]
    return None


def shown_totals(minor: int | None, currency: str) -> list[str]:
    """The total as 0.1.0 showed it, for each number of decimals that a currency can have."""
    if minor is None:
        return [""]
    return [f"{Decimal(minor).scaleb(-places):,.{places}f} {currency}".rstrip() for places in (0, 2, 3, 4)]


def make_key(code: str, field: str, params: list[str]) -> str:
    return hashlib.sha256(f"{code}|{field}|{'|'.join(params)}".encode()).hexdigest()[:16]


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="invoice",
            name="failure_reason",
            field=models.CharField(
                blank=True,
                choices=[
                    ("unreadable", "Unreadable file"),
                    ("encrypted", "Needs a password"),
                    ("too_large", "Too large"),
                    ("attempts_exhausted", "Technical failure"),
                    ("totals_mismatch", "Totals do not add up"),
                    ("duplicate", "Duplicate"),
                    ("not_an_invoice", "Not an invoice"),
                    ("rejected", "Rejected"),
                    ("cancelled", "Cancelled"),
                    ("review_timeout", "Not reviewed in time"),
                    ("approval_timeout", "Not approved in time"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="modelendpoint",
            name="enabled",
            field=models.BooleanField(
                default=False, verbose_name="ask a language model about doubtful invoices"
            ),
        ),
        migrations.AlterField(
            model_name="outgoingserver",
            name="enabled",
            field=models.BooleanField(default=True, verbose_name="send notifications by email"),
        ),
        migrations.AlterField(
            model_name="payment",
            name="status",
            field=models.CharField(
                choices=[
                    ("exported", "File made"),
                    ("paid", "Paid"),
                    ("returned", "Returned"),
                    ("voided", "Voided"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="user",
            name="is_admin",
            field=models.BooleanField(
                default=False,
                help_text="Handles failures, and manages users, mailboxes and settings.",
                verbose_name="admin",
            ),
        ),
        migrations.AlterField(
            model_name="company",
            name="second_factor_required",
            field=models.BooleanField(
                default=False,
                help_text="Everyone who signs in with a password, including you, must set one up to continue.",
                verbose_name="require a second factor",
            ),
        ),
        migrations.AlterField(
            model_name="company",
            name="tax_id",
            field=models.CharField(
                blank=True,
                help_text="Your company's own tax id, so that it is never mistaken for a supplier's.",
                max_length=40,
            ),
        ),
        migrations.AlterField(
            model_name="controls",
            name="review_unknown_orders",
            field=models.BooleanField(
                default=True,
                help_text="Applies once you have added an order. Switch this off if you keep only some orders here.",
                verbose_name="review an invoice whose order is not on file",
            ),
        ),
        migrations.AlterField(
            model_name="controls",
            name="tolerance_percent",
            field=models.DecimalField(
                decimal_places=2,
                default=Decimal("2"),
                max_digits=5,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(100),
                ],
                verbose_name="invoices may exceed an order by (%)",
            ),
        ),
        migrations.AlterField(
            model_name="ledgerentry",
            name="status",
            field=models.CharField(
                choices=[
                    ("agrees", "In the ledger"),
                    ("sent_back", "Back in review"),
                    ("changed", "Changed after booking"),
                    ("stopped", "Stopped after booking"),
                    ("released", "Removed from the ledger"),
                ],
                db_index=True,
                default="agrees",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="mailbox",
            name="authority",
            field=models.CharField(
                blank=True,
                help_text="Leave empty unless you use a proxy or a test server.",
                max_length=200,
                verbose_name="sign-in server",
            ),
        ),
        migrations.AlterField(
            model_name="mailbox",
            name="enabled",
            field=models.BooleanField(default=True, verbose_name="fetch mail from this mailbox"),
        ),
        migrations.AlterField(
            model_name="mailbox",
            name="move_to",
            field=models.CharField(blank=True, help_text="Optional folder for fetched mail.", max_length=200),
        ),
        migrations.AlterField(
            model_name="mailbox",
            name="start_date",
            field=models.DateField(
                blank=True, help_text="Mail from before this day is not fetched.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="modelendpoint",
            name="monthly_tokens",
            field=models.PositiveIntegerField(
                default=1000000,
                help_text="When it is spent, no more invoices are sent.",
                verbose_name="monthly budget (tokens)",
            ),
        ),
        migrations.AlterField(
            model_name="payingaccount",
            name="name",
            field=models.CharField(
                help_text="The name that payers choose it by.", max_length=60, unique=True
            ),
        ),
        migrations.AlterField(
            model_name="user",
            name="daily_digest",
            field=models.BooleanField(
                default=False,
                help_text="One email each morning, instead of an email for each waiting invoice.",
            ),
        ),
        migrations.AlterField(
            model_name="user",
            name="is_reviewer",
            field=models.BooleanField(
                default=False,
                help_text="Corrects and confirms uncertain invoices, and maintains suppliers.",
                verbose_name="reviewer",
            ),
        ),
        migrations.AddField(
            model_name="invoice",
            name="account_number",
            field=models.CharField(blank=True, max_length=17),
        ),
        migrations.AddField(
            model_name="invoice",
            name="bank_code",
            field=models.CharField(blank=True, max_length=9),
        ),
        migrations.AddField(
            model_name="invoice",
            name="payment_method",
            field=models.CharField(
                blank=True,
                choices=[("transfer", "Bank transfer"), ("card", "Card"), ("direct_debit", "Direct debit")],
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="settled_with",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.payment"
            ),
        ),
        migrations.AlterField(
            model_name="payment",
            name="method",
            field=models.CharField(
                choices=[
                    ("transfer", "Bank transfer"),
                    ("card", "Card"),
                    ("direct_debit", "Direct debit"),
                    ("elsewhere", "Another system"),
                    ("set_off", "Set-off"),
                    ("refund", "Refund from the supplier"),
                    ("deducted", "Deducted on an invoice"),
                ],
                max_length=12,
            ),
        ),
        migrations.CreateModel(
            name="CreditRuling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_deducted", models.BooleanField()),
                ("basis", models.CharField(max_length=64)),
                (
                    "credit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.invoice"
                    ),
                ),
                (
                    "invoice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.invoice"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("credit", "invoice"), name="credit_ruling_once")
                ],
            },
        ),
        migrations.AddField(
            model_name="ledgercode",
            name="tax_is_cost",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="ledgercode",
            name="tax_percent",
            field=models.DecimalField(decimal_places=4, max_digits=6, null=True),
        ),
        migrations.CreateModel(
            name="KnownWording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=16)),
                ("text", models.TextField()),
                ("is_sentence", models.BooleanField(default=True)),
                ("places", models.JSONField(default=list)),
                ("meaning", models.CharField(default="accept", max_length=12)),
                ("is_inferred", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="invoice",
            name="corrects_key",
            field=models.CharField(blank=True, max_length=100),
        ),
        true_of_existing_rows("invoice", "needs_rereading"),
        migrations.AddField(
            model_name="invoice",
            name="replaces",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviews.invoice",
            ),
        ),
        migrations.AddField(
            model_name="invoicefinding",
            name="answer",
            field=models.CharField(blank=True, max_length=40),
        ),
        migrations.AddField(
            model_name="invoicefinding",
            name="choices_json",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="storedreading",
            name="reread_json",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="storedreading",
            name="sentences_json",
            field=models.TextField(blank=True),
        ),
        true_of_existing_rows("supplier", "has_unread_history"),
        migrations.AddIndex(
            model_name="invoice",
            index=models.Index(
                condition=models.Q(("corrects_key__gt", "")),
                fields=["corrects_key"],
                name="invoice_corrections",
            ),
        ),
        migrations.AddIndex(
            model_name="invoice",
            index=models.Index(
                condition=models.Q(("needs_rereading", True)), fields=["state"], name="invoice_to_reread"
            ),
        ),
        migrations.AddField(
            model_name="knownwording",
            name="invoice",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.invoice"
            ),
        ),
        migrations.AddField(
            model_name="knownwording",
            name="supplier",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="wordings",
                to="reviews.supplier",
            ),
        ),
        migrations.AddConstraint(
            model_name="knownwording",
            constraint=models.UniqueConstraint(fields=("supplier", "key"), name="wording_once"),
        ),
        migrations.AddField(
            model_name="mail",
            name="place",
            field=models.CharField(blank=True, max_length=70),
        ),
        migrations.AddField(
            model_name="mailpart",
            name="found_in",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.invoice"
            ),
        ),
        migrations.AlterField(
            model_name="mail",
            name="document",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.document"
            ),
        ),
        migrations.AlterField(
            model_name="keyedupload",
            name="sender",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.user"
            ),
        ),
        migrations.RunPython(copy_folder_claims, migrations.RunPython.noop),
        migrations.AddField(
            model_name="payingaccount",
            name="settings",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.RunPython(copy_paying_account_settings),
        *(
            migrations.RemoveField(model_name="payingaccount", name=name)
            for name in dict.fromkeys(SETTINGS_BY_FORMAT["sepa"] + SETTINGS_BY_FORMAT["nacha"])
        ),
        migrations.AlterField(
            model_name="payingaccount",
            name="format",
            field=models.CharField(choices=bank_format_choices, max_length=10),
        ),
        migrations.AlterField(
            model_name="paymentrun",
            name="format",
            field=models.CharField(choices=bank_format_choices, max_length=10),
        ),
        migrations.RunPython(rekey_findings, migrations.RunPython.noop),
    ]
