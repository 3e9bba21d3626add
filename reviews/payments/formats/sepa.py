"""SEPA credit transfers as ISO 20022 pain.001, under the scheme's rules, which the schema does not hold."""

import re
from decimal import Decimal

from lxml import etree
from lxml.builder import ElementMaker

from extraction.values.identifiers import structured_reference
from reviews.payments.formats.transfers import Origin, Transfer, TransferBatch, to_bank_text

MAX_AMOUNT = Decimal("999999999.99")
MAX_NAME, MAX_TOWN, MAX_REMITTANCE = 70, 35, 140
COUNTRIES = frozenset(
    "AD AL AT BE BG CH CY CZ DE DK EE ES FI FR GB GI GR HR HU IE IS IT LI LT LU LV MC MD ME MK MT NL NO PL "
    "PT RO RS SE SI SK SM VA".split()
)
_FORBIDDEN = re.compile(r"[^a-zA-Z0-9/\-?:().,'+]")
_QR_IBAN = re.compile(r"(CH|LI)\d\d3[01]")


def objection(transfer: Transfer) -> str:
    """Why the scheme would not take the transfer; empty if it would."""
    iban = transfer.account.iban
    if transfer.currency != "EUR":
        return f"It is in {transfer.currency}, and SEPA carries only euros."
    if transfer.account.has_sort_code:
        return "Its bank account has a UK sort code and no IBAN, which SEPA needs. A CSV file can carry it."
    if not iban:
        return "Its bank account has no IBAN."
    if iban[:2] not in COUNTRIES:
        return f"Its bank account is outside SEPA ({iban[:2]})."
    if _QR_IBAN.match(iban):
        return "Its account is a Swiss QR-IBAN, which takes only QR-bill payments."
    if transfer.amount > MAX_AMOUNT:
        return f"A SEPA transfer can be at most {MAX_AMOUNT:,} EUR."
    if not spell(transfer.account.holder_name, MAX_NAME):
        return "Its account holder's name has no letter that a bank file can carry."
    return ""


def fits_reference(text: str) -> bool:
    return len(spell(text)) <= MAX_REMITTANCE


def spell(text: str, length: int | None = None) -> str:
    return to_bank_text(text.replace("&", "+"), length, forbidden=_FORBIDDEN)


def write(batch: TransferBatch) -> bytes:
    origin, is_old = batch.origin, batch.origin.sepa_version == "03"
    namespace = f"urn:iso:std:iso:20022:tech:xsd:pain.001.001.{origin.sepa_version}"
    e = ElementMaker(namespace=namespace, nsmap={None: namespace})
    message_id = f"IF-{batch.run_id}-{batch.created_at:%Y%m%d%H%M%S}"
    count, total, day = str(len(batch.transfers)), f"{batch.total:.2f}", batch.pay_on.isoformat()
    name = spell(origin.account.holder_name, MAX_NAME)
    header = e.GrpHdr(
        e.MsgId(message_id),
        e.CreDtTm(batch.created_at.isoformat(timespec="seconds")),
        e.NbOfTxs(count),
        e.CtrlSum(total),
        e.InitgPty(e.Nm(name)),
    )
    payments = e.PmtInf(
        e.PmtInfId(message_id),
        e.PmtMtd("TRF"),
        e.NbOfTxs(count),
        e.CtrlSum(total),
        e.PmtTpInf(e.SvcLvl(e.Cd("SEPA"))),
        e.ReqdExctnDt(day if is_old else e.Dt(day)),
        e.Dbtr(e.Nm(name), *_address(e, origin)),
        e.DbtrAcct(e.Id(e.IBAN(origin.account.iban))),
        e.DbtrAgt(
            e.FinInstnId(
                e("BIC" if is_old else "BICFI", origin.bic) if origin.bic else e.Othr(e.Id("NOTPROVIDED"))
            )
        ),
        e.ChrgBr("SLEV"),
        *(_transaction(e, name, transfer) for name, transfer in batch.numbered()),
    )
    document = e.Document(e.CstmrCdtTrfInitn(header, payments))
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + etree.tostring(document, pretty_print=True)


def _address(e: ElementMaker, origin: Origin) -> list[etree._Element]:
    """Structured, or not at all."""
    town = spell(origin.town, MAX_TOWN)
    return [e.PstlAdr(e.TwnNm(town), e.Ctry(origin.country))] if town and origin.country else []


def _transaction(e: ElementMaker, end_to_end_id: str, transfer: Transfer) -> etree._Element:
    element: etree._Element = e.CdtTrfTxInf(
        e.PmtId(e.EndToEndId(end_to_end_id)),
        e.Amt(e.InstdAmt(f"{transfer.amount:.2f}", Ccy="EUR")),
        e.Cdtr(e.Nm(spell(transfer.account.holder_name, MAX_NAME))),
        e.CdtrAcct(e.Id(e.IBAN(transfer.account.iban))),
    )
    if structured := structured_reference(transfer.reference):
        kind = e.Tp(e.CdOrPrtry(e.Cd("SCOR")), e.Issr(structured.issuer))
        element.append(e.RmtInf(e.Strd(e.CdtrRefInf(kind, e.Ref(structured.compact)))))
    elif text := spell(transfer.reference, MAX_REMITTANCE):
        element.append(e.RmtInf(e.Ustrd(text)))
    return element
