"""The mail servers: mailboxes that invoices come from, and the server that notices leave by."""

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from reviews.mail.server import Server, is_loopback
from reviews.models.fields import SecretField, Singleton

_PORTS = [MinValueValidator(1), MaxValueValidator(65535)]


class Security(models.TextChoices):
    TLS = "tls", "TLS"
    STARTTLS = "starttls", "STARTTLS"
    NONE = "none", "None (this machine only)"


class MailServer(models.Model):
    host = models.CharField("server", max_length=253)
    port = models.PositiveIntegerField(validators=_PORTS)
    security = models.CharField("encryption", max_length=10, choices=Security.choices, default=Security.TLS)
    username = models.CharField("user name", max_length=254, blank=True)
    password = SecretField(blank=True)

    class Meta:
        abstract = True

    def clean(self) -> None:
        if self.security == Security.NONE and not is_loopback(self.host):
            raise ValidationError({"security": "Only a server on this machine may go without encryption."})

    @property
    def server(self) -> Server:
        return Server(self.host, self.port, self.security, self.username, self.password)


class Mailbox(MailServer):
    folder = models.CharField(max_length=200, default="INBOX")
    start_date = models.DateField(null=True, blank=True, help_text="Mail from before this day is left alone.")
    enabled = models.BooleanField("fetch mail from it", default=True)

    uid_validity = models.PositiveBigIntegerField(default=0, editable=False)
    last_uid = models.PositiveBigIntegerField(default=0, editable=False)
    poll_due_at = models.DateTimeField(default=timezone.now, editable=False)
    last_success_at = models.DateTimeField(null=True, editable=False)
    last_error = models.TextField(blank=True, editable=False)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "mailboxes"

    def __str__(self) -> str:
        return f"{self.username} on {self.host}"


class OutgoingServer(MailServer, Singleton):
    sender = models.EmailField("send from")
    enabled = models.BooleanField("send notices by mail", default=True)

    def __str__(self) -> str:
        return self.host

    @property
    def is_usable(self) -> bool:
        return self.enabled and bool(self.host)
