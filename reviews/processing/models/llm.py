"""The optional language model, and every request made to it."""

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from extraction.llm import Endpoint, Outcome
from reviews.models.fields import SecretField, Singleton


class ModelEndpoint(Singleton):
    enabled = models.BooleanField("ask a model about doubtful invoices", default=False)
    base_url = models.CharField(
        "address",
        max_length=500,
        blank=True,
        help_text="An OpenAI-compatible API, such as http://localhost:11434/v1.",
    )
    model = models.CharField(max_length=200, blank=True)
    api_key = SecretField(blank=True)
    monthly_tokens = models.PositiveIntegerField(
        "monthly budget (tokens)", default=1_000_000, help_text="Once it is spent, nothing more is asked."
    )
    requests_per_minute = models.PositiveSmallIntegerField(
        default=20, validators=[MinValueValidator(1), MaxValueValidator(600)]
    )
    timeout_seconds = models.PositiveSmallIntegerField(
        "timeout (seconds)", default=30, validators=[MinValueValidator(1), MaxValueValidator(90)]
    )
    next_request_at = models.DateTimeField(default=timezone.now, editable=False)  # Paces all workers.

    def __str__(self) -> str:
        return self.model

    def clean(self) -> None:
        if self.enabled:
            if not self.model:
                raise ValidationError({"model": "Name the model to ask."})
            try:
                self.endpoint()
            except ValueError as error:
                raise ValidationError(str(error)) from error

    def endpoint(self) -> Endpoint:
        return Endpoint(self.base_url, self.model, self.api_key, timeout=self.timeout_seconds)


class ModelCall(models.Model):
    invoice = models.ForeignKey("Invoice", models.PROTECT, related_name="model_calls")
    started_at = models.DateTimeField(default=timezone.now, db_index=True)
    model = models.CharField(max_length=200)
    prompt_version = models.CharField(max_length=40)
    outcome = models.CharField(
        max_length=20, choices={outcome.value: outcome.replace("_", " ").capitalize() for outcome in Outcome}
    )
    response_id = models.CharField(max_length=200, blank=True)
    prompt_tokens = models.PositiveIntegerField()
    completion_tokens = models.PositiveIntegerField()
    raw_output = models.TextField(
        blank=True
    )  # Of a bad reply. It may quote the document, so only admins see it.

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Request {self.pk} to {self.model}"

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens
