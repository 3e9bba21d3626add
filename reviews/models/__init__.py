"""Loads the models of each capability for Django. The first migration imports the two modules here."""

import reviews.accounts.models
import reviews.approvals.models
import reviews.audit.models
import reviews.checks.models
import reviews.coding.models
import reviews.companies.models
import reviews.imports.models
import reviews.intake.models
import reviews.invoices.models
import reviews.ledger.models
import reviews.notifications.models
import reviews.payments.models
import reviews.processing.models
import reviews.purchasing.models
import reviews.reviewing.models
import reviews.suppliers.models  # noqa: F401
