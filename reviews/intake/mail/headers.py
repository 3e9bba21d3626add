"""Reads mail headers to detect automatic replies and sender authentication results."""

import re
from dataclasses import dataclass
from email.message import Message
from email.utils import parseaddr

from reviews.intake.mail.contents import ContainerContents
from reviews.intake.mail.triage import WORDS

_COMMENT_OR_QUOTE = re.compile(r'\([^()]*\)|"[^"]*"')
_RESULT = re.compile(r"\s*(spf|dkim|dmarc)\s*=\s*([a-z]{1,12})\b")


@dataclass(frozen=True, slots=True)
class SenderAuthentication:
    """Results such as "pass" or "fail"; empty where the server gave none."""

    checked_by: str = ""
    spf: str = ""
    dkim: str = ""
    dmarc: str = ""


def is_report(mail: ContainerContents) -> bool:
    """A bounce or a read receipt."""
    if mail.headers.get_content_type() == "multipart/report" or "X-Failed-Recipients" in mail.headers:
        return True
    local_part = parseaddr(mail.sender)[1].partition("@")[0].lower()
    return local_part in WORDS.bounce_senders and mail.subject.lower().startswith(WORDS.bounce_subjects)


def is_auto_reply(mail: ContainerContents) -> bool:
    """Billing systems mark their invoices `auto-generated` or `bulk`, so those values do not count."""
    headers = mail.headers
    return (
        headers.get("Auto-Submitted", "").strip().lower().startswith("auto-replied")
        or headers.get("Precedence", "").strip().lower() == "auto_reply"
        or any(name in headers for name in ("X-Autoreply", "X-Autorespond"))
        or mail.subject.lower().startswith(WORDS.auto_reply_subjects)
    )


def sender_authentication(headers: Message) -> SenderAuthentication:
    """Only the topmost server counts: a sender can write such a header too, but only below that one."""
    results: dict[str, str] = {}
    servers: list[str] = []
    for header in headers.get_all("Authentication-Results", [])[:10]:
        clauses = _COMMENT_OR_QUOTE.sub("", header[:4000].lower()).split(";")
        servers.append("" if "=" in clauses[0] else clauses[0].strip().partition(" ")[0])
        # Some servers write a header for each check. Microsoft's writes one, and gives no name.
        if len(servers) > 1 and (not servers[0] or servers[-1] != servers[0]):
            break
        found = [(match[1], match[2]) for match in map(_RESULT.match, clauses) if match]
        one_good_signature = {"dkim": "pass"} if ("dkim", "pass") in found else {}
        results = dict(reversed(found)) | one_good_signature | results
    return SenderAuthentication(servers[0] if results else "", **results)
