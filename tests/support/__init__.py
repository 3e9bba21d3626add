"""What tests share: people, sample bills, invoices in any state, and real servers of their own."""
