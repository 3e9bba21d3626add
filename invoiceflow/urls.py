"""The root of the URL map. An action that the API has too goes by the same word in both."""

from django.urls import include, path

CAPABILITIES = """
    accounts approvals audit checks coding companies imports intake invoices
    ledger notifications operations payments processing purchasing reporting reviewing suppliers
""".split()

urlpatterns = [path("", include(f"reviews.{name}.urls")) for name in CAPABILITIES]
