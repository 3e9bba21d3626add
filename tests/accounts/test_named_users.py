"""How commands look up the user given in --user."""

import pytest
from django.core.management import CommandError, call_command

from reviews.accounts.models import User
from reviews.imports.models import TableImport


def test_a_user_name_is_taken_in_any_case_but_only_of_an_active_person(reviewer, tmp_path):
    file = tmp_path / "suppliers.csv"
    file.write_text("name\nAcme Ltd\n")
    call_command("import_table", "suppliers", file, "--user", "Reviewer")
    assert TableImport.objects.get().imported_by == reviewer

    User.objects.update(is_active=False)
    with pytest.raises(CommandError, match="reviewer is not active"):
        call_command("payment_run", "--format", "csv", "--user", "Reviewer", "--out", tmp_path / "run.csv")
