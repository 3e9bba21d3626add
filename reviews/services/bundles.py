"""One bill, one invoice: filing what only came along with a bill, and what asks for no payment.

The files of one mail are read by any workers, in any order. Each then waits, with no job, until the last
has been read, and all are judged together under the write lock. So their order changes no filing.
"""

from collections.abc import Sequence
from itertools import islice

from django.db.models import Q

from reviews.mail.unpacking import NO_INVOICE
from reviews.models import Company, Invoice, Job, Mail, MailPart, Role, Stage, State, StoredReading, User
from reviews.models.states import LISTED, Filing, Reason
from reviews.rules import bundles as rules
from reviews.rules.bundles import Piece
from reviews.rules.doubts import Thresholds, is_clearly_not_an_invoice
from reviews.services import intake, matching
from reviews.workflow import audit
from reviews.workflow.outbox import notify
from reviews.workflow.transitions import move
from reviews.workflow.waking import wake

_MAX_REFERENCES = 900  # Within every database's limit on the parameters of a query.


def settle(invoice: Invoice) -> bool:
    """Call it, under the lock, whenever a mail's file or a notice has left the reading stage, read or not.

    True if this invoice alone is now to be screened. Several are queued, in their order in the mail.
    """
    together = Invoice.objects.filter(Q(mail=invoice.mail_id) if invoice.mail_id else Q(pk=invoice.pk))
    if together.filter(state=State.RECEIVED).exists():
        Job.objects.filter(invoice=invoice).delete()
        return False
    waiting = list(together.filter(Q(job=None) | Q(pk=invoice.pk), state=State.EXTRACTED))
    stored = StoredReading.objects.filter(invoice__in=together.filter(filed_as="")).defer(None)
    pieces = [
        Piece(row.pk, row.result, row.text, row.invoice.document.media_type.startswith("image/"))
        for row in stored.select_related("invoice__document").defer("pages_json").order_by("pk")
    ]
    _file_all(waiting, pieces, Company.load().thresholds)
    if waiting and (mail := invoice.mail) and not together.filter(LISTED).exists():
        _report_no_invoice(mail)
    if (bills := [each for each in waiting if each.state == State.EXTRACTED]) == [invoice]:
        return True
    Job.objects.filter(invoice=invoice).delete()
    for bill in bills:
        Job.objects.create(invoice=bill, stage=Stage.SCREEN)
        wake(Stage.SCREEN, bill.pk)
    return False


def named_by(notice: Invoice) -> list[Invoice]:
    """The sender's invoices whose numbers a statement or a reminder quotes, whenever they came."""
    text = StoredReading.objects.filter(invoice=notice).values_list("text", flat=True).first() or ""
    suppliers = matching.suppliers_for(name=notice.supplier_name, tax_id=notice.supplier_tax_id)
    theirs = Q(supplier__in=suppliers)
    for name in ("supplier_key", "supplier_tax_id"):
        theirs |= Q(**{name: value}) if (value := getattr(notice, name)) else Q()
    if notice.mail and notice.mail.sender and not suppliers:
        theirs |= Q(mail__sender=notice.mail.sender)
    numbers = list(islice(sorted(rules.references(text), key=len, reverse=True), _MAX_REFERENCES))
    quoted = Invoice.objects.filter(theirs, number_key__in=numbers, filed_as="").exclude(pk=notice.pk)
    return list(quoted.exclude(failure_reason__in=[Reason.DUPLICATE, Reason.NOT_AN_INVOICE]).for_lists())


def tell_of_notice(notice: Invoice) -> None:
    """One that names nothing known means that an invoice is missing, or that it is a bill itself."""
    if notice.filed_as not in rules.NOTICES:
        return
    if not (named := named_by(notice)):
        event = audit.record("reminder_unmatched", actor=None, invoice=notice)
        text = f"A {notice.filed_as} from {notice.payee} names no invoice that has come in."
        notify(event, User.objects.holding(Role.REVIEWER), text=text, path=notice.get_absolute_url())
    if notice.filed_as == Filing.REMINDER:
        for invoice in named:
            audit.record("reminder_received", actor=None, invoice=invoice, data={"reminder": notice.pk})


def _file_all(waiting: Sequence[Invoice], pieces: Sequence[Piece], thresholds: Thresholds) -> None:
    parts = MailPart.objects.filter(invoice__in=waiting)
    overruled = set(parts.exclude(taken_by=None).values_list("invoice", flat=True))
    embedded = set(parts.filter(embedded=True).values_list("invoice", flat=True))
    bills, by_id = rules.bills_among(pieces, thresholds), {piece.invoice_id: piece for piece in pieces}
    for invoice in (each for each in waiting if each.pk not in overruled and not each.split_from_id):
        piece = by_id[invoice.pk]
        is_other, title = is_clearly_not_an_invoice(piece.reading, thresholds), piece.reading.title
        if rules.is_only_a_notice(piece.reading, thresholds):
            if not matching.first_with_same_file(invoice):  # Otherwise screening closes it as a duplicate.
                _file(invoice, Filing(title), f"{piece.reading.kind_reason} It is not payable.")
        elif twin := rules.twin_of(piece, pieces):
            _file(
                invoice, Filing.SUPPORTING, f"It is the e-invoice data of invoice #{twin.invoice_id}.", twin
            )
        elif is_other and piece.is_picture and invoice.pk in embedded and not piece.reading.value("total"):
            _file(invoice, Filing.IGNORED, "It is a picture that decorates the mail.")
        elif bill := rules.supported_bill(piece, bills, thresholds):
            _file(
                invoice, Filing.SUPPORTING, f"It came with invoice #{bill.invoice_id}, and is no bill.", bill
            )
    for invoice in waiting:
        tell_of_notice(invoice)


def _file(invoice: Invoice, filing: Filing, message: str, bill: Piece | None = None) -> None:
    bill_id = bill.invoice_id if bill else None
    move(invoice, invoice.set_aside, filing, message, bill_id, actor=None, note=message)


def _report_no_invoice(mail: Mail) -> None:
    mail.problem, mail.is_task = NO_INVOICE, True
    mail.save(update_fields=["problem", "is_task"])
    intake.tell_reviewers(audit.record("flag_mail", actor=None, subject=mail, note=mail.problem), mail)
