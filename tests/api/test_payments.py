"""Payment runs, as a program makes and follows them."""

from reviews.payments.models import PaymentRun
from tests.api.calls import Program, ok, refusal
from tests.support.banks import paying_account, sepa_values
from tests.support.invoices import correct, decide, export, fresh, invoice_in, submit


def test_a_run_is_previewed_made_once_downloaded_and_paid(db):
    first, second, dollars = (invoice_in("payment_ready", currency=code) for code in ("EUR", "EUR", "USD"))
    payer, account = Program("payer"), {"paying_account_id": paying_account().pk}
    asked = {"invoice_ids": [first.pk, second.pk, dollars.pk, 999_999]}
    plan = ok(payer.post("/payment-runs/preview", account | asked))
    assert plan["totals"] == [{"currency": "EUR", "amount": "240.00"}]
    assert [each["invoice_id"] for each in plan["left_out"]] == [dollars.pk, 999_999]
    assert "The invoice is in USD" in plan["left_out"][0]["message"]

    quote = {name: plan[name] for name in ("paying_account_id", "invoice_ids", "digest")}
    assert refusal(payer.post("/payment-runs", quote)) == "422 invalid"  # It needs a key.
    assert refusal(payer.post("/payment-runs", quote | {"invoice_ids": [first.pk]}, "k")) == "409 stale"
    run = ok(payer.post("/payment-runs", quote, "k"))
    assert ok(payer.post("/payment-runs", quote, "k")) == run
    assert refusal(payer.post("/payment-runs", quote | {"digest": "0" * 64}, "k")) == "409 key_reused"
    assert refusal(payer.post("/payment-runs", quote, "another")) == "409 stale"
    assert (PaymentRun.objects.count(), run["status"], run["totals"]) == (1, "open", plan["totals"])

    path = f"/payment-runs/{run['id']}"
    content = b"".join(payer.get(f"{path}/file").streaming_content)
    assert sepa_values(content, "EndToEndId") == [each["transfer_id"] for each in run["transfers"]]
    after = ok(payer.post(f"{path}/transfers/2/mark-paid"))
    assert [each["status"] for each in after["transfers"]] == ["exported", "paid"]
    assert (run["downloads"], after["downloads"]) == (0, 1)
    assert ok(payer.post(f"{path}/mark-paid"))["status"] == "closed"
    assert [fresh(each).state for each in (first, second, dollars)] == ["paid", "paid", "payment_ready"]


def test_returning_a_transfer_twice_leaves_its_invoices_later_payment_alone(db):
    payer, invoice = Program("payer"), invoice_in("payment_ready")
    path, note = f"/payment-runs/{export(invoice).pk}", {"note": "The account is closed."}
    assert ok(payer.post(f"{path}/transfers/1/return", note))["unsafe_because"]
    assert refusal(payer.get(f"{path}/file")) == "422 refused"
    export(decide(submit(correct(fresh(invoice), waive="Fine.")), note="Fine."))

    for action in ("return", "mark-paid"):
        assert refusal(payer.post(f"{path}/transfers/1/{action}", note)) == "409 stale"
    assert refusal(payer.post(f"{path}/transfers/{10**30}/return", note)) == "404 not_found"
    assert fresh(invoice).state == "exported"


def test_voiding_takes_a_second_person_whose_token_is_not_put_on_the_first_ones_acts(db):
    payer, manager = Program("payer", name="Bank link"), Program("manager", name="Phone")
    path, note = f"/payment-runs/{export(invoice_in('payment_ready')).pk}", {"note": "Never sent."}
    assert ok(payer.post(f"{path}/ask-to-void", note))["status"] == "void_asked"
    assert refusal(payer.post(f"{path}/void", note)) == "403 forbidden"
    assert ok(manager.post(f"{path}/void", note))["status"] == "voided"

    def last_acts(program):
        return [(e["action"], e["actor"], e["api_token"]) for e in ok(program.get("/events"))["items"]][-3:]

    assert last_acts(manager) == [
        ("ask_to_void", "payer", "Bank link"),
        ("void_run", "manager", "Phone"),
        ("reverse_payment", "payer", None),
    ]
    assert ("void_run", "manager", "Phone") not in last_acts(Program("reviewer"))
