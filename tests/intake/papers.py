"""Files for the tests of intake: PDFs joined and nested, and receipts."""

import io

import pypdfium2

from reviews.intake.services import intake
from reviews.invoices.models import Invoice, Source
from reviews.processing.models import Job
from reviews.processing.services import pipeline
from tests.extraction.sketches import typeset
from tests.support.bills import SELLER, text_pdf
from tests.support.servers import make_mail

COVER = text_pdf("For the best experience, open this PDF portfolio in a viewer that supports it.")


def joined(*files):
    with pypdfium2.PdfDocument.new() as document:
        for data in files:
            document.import_pages(pypdfium2.PdfDocument(data))
        document.save(file := io.BytesIO())
    return file.getvalue()


def holding(pdf, files):
    """The PDF with these files embedded in it, by name."""
    with pypdfium2.PdfDocument(pdf) as document:
        for name, data in files.items():
            document.new_attachment(name).set_data(data)
        document.save(file := io.BytesIO())
    return file.getvalue()


def receipt(*lines, title="Receipt", paid="Amount paid     120.00 EUR", supplier=SELLER.name):
    return typeset("\n".join([f"^{supplier}", "12 Mill Road", "", f"^{title}", *lines, "", paid]))


def work():
    while job := Job.objects.order_by("pk").first():
        pipeline.run_until_done(invoice_id=job.invoice_id)


def take_in(data, name="file.pdf", source=Source.UPLOAD):
    """Receive it, and do all the work that follows. Returns the new invoices."""
    known = list(Invoice.objects.values_list("pk", flat=True))
    intake.receive(file=io.BytesIO(data), name=name, source=source)
    work()
    return list(Invoice.objects.exclude(pk__in=known))


def mail_in(files):
    return take_in(make_mail(files), "mail.eml", Source.MAIL)


def live(invoices=None):
    """The numbers of the invoices that are on their way to being paid."""
    invoices = Invoice.objects.all() if invoices is None else invoices
    return sorted(each.invoice_number for each in invoices if each.state != "failed")
