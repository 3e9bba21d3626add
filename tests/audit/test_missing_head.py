"""Without its head, a trail of any content must not verify."""

import pytest
from django.core.management import CommandError, call_command

from reviews.audit.models import AuditHead
from tests.support.invoices import invoice_in


def test_a_trail_whose_head_was_deleted_does_not_verify(db):
    invoice_in("payment_ready")
    AuditHead.objects.all().delete()
    with pytest.raises(CommandError, match="does not verify"):
        call_command("verify_audit")
