"""Logs name an error and its place, but never quote it."""

from unittest import mock

from invoiceflow.logs import SafeFormatter
from reviews import tasks
from reviews.services import folder
from tests.support.bills import IBAN


def test_a_task_that_fails_does_not_log_what_its_error_quotes(db, caplog):
    with mock.patch.object(folder, "scan", side_effect=ValueError(f"Failing row contains {IBAN}")):
        tasks.scan_folder.apply()
    (record,) = (record for record in caplog.records if record.exc_info)
    line = SafeFormatter().format(record)
    assert "ValueError" in line
    assert "scan_folder" in line
    assert IBAN not in line
