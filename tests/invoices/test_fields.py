"""Each declared invoice field reaches the model, the review page, the API and the export."""

import pytest

from reviews.invoices.api import schemas
from reviews.invoices.fields import FIELDS, FieldType
from reviews.invoices.models import Invoice
from reviews.reviewing.api import Correction
from tests.support.invoices import invoice_in
from tests.support.pages import signed_in, url


@pytest.mark.parametrize("spec", FIELDS.values(), ids=FIELDS)
def test_a_field_has_its_column_and_its_api_members(spec):
    column = Invoice._meta.get_field(f"{spec.name}_minor" if spec.type is FieldType.AMOUNT else spec.name)
    assert spec.max_length in (None, column.max_length)
    assert set(spec.choices or ()) == set(dict(column.choices or ()))
    assert spec.name in schemas.Invoice.model_fields.keys() & Correction.model_fields.keys()


def test_every_field_is_on_the_review_page_and_in_the_export(reviewer):
    client = signed_in(reviewer)
    page = client.get(url("review", invoice_in("needs_review"))).content.decode()
    export = client.get(url("invoices_csv")).getvalue().decode()
    for spec in FIELDS.values():
        assert f'id="id_{spec.name}"' in page
        assert f'"{spec.label}"' in export
