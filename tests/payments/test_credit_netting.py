"""Credit notes never make a zero or negative transfer, and nothing is lost or counted twice."""

from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.payments.rules.credit_netting import NettingItem, net_credits


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(-30, 30).filter(bool), st.integers(1, 2)), max_size=10))
def test_every_item_is_in_one_positive_transfer_or_is_a_credit_that_waits(amounts):
    items = [NettingItem(number, *values) for number, values in enumerate(amounts)]
    transfers, waiting = net_credits(items)
    assert (
        sorted([item for each in transfers for item in each] + waiting, key=lambda i: i.invoice_id) == items
    )
    for transfer in transfers:
        assert sum(item.amount_minor for item in transfer) > 0
        assert transfer[0].amount_minor > 0
        assert len({item.account_id for item in transfer if item.amount_minor > 0}) == 1
        assert len(transfer) == 1 or transfer[-1].amount_minor < 0
    for credit in waiting:
        for account in (1, 2):
            paid = sum(
                item.amount_minor for each in transfers if each[0].account_id == account for item in each
            )
            assert paid + credit.amount_minor <= 0
    assert net_credits([item for item in items if item not in waiting]) == (transfers, [])
