"""Mail server settings: the IMAP mailboxes and the outgoing SMTP server."""

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from reviews.core.mail_server import MailLogin, is_loopback, is_secure_url
from reviews.intake.mail import oauth
from reviews.models.fields import SecretField, Singleton, secret_or_none

_PORTS = [MinValueValidator(1), MaxValueValidator(65535)]


class Security(models.TextChoices):
    TLS = "tls", "TLS"
    STARTTLS = "starttls", "STARTTLS"
    NONE = "none", "None (this machine only)"


class SignIn(models.TextChoices):
    PASSWORD = "password", "Password"
    MICROSOFT_APP = "microsoft_app", "Microsoft 365, as an application"
    MICROSOFT_USER = "microsoft_user", "Microsoft 365, as a person"
    GOOGLE = "google", "Google, as a person"


# These decide whose tokens are used, and where they are sent. Changing one drops the stored tokens.
ACCOUNT_FIELDS = ("host", "port", "security", "username", "sign_in", "tenant", "client_id", "authority")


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
    def server(self) -> MailLogin:
        return MailLogin(self.host, self.port, self.security, self.username, self.password)


class Mailbox(MailServer):
    folder = models.CharField(max_length=200, default="INBOX")
    start_date = models.DateField(
        null=True, blank=True, help_text="Mail from before this day is not fetched."
    )
    move_to = models.CharField(max_length=200, blank=True, help_text="Optional folder for fetched mail.")
    enabled = models.BooleanField("fetch mail from this mailbox", default=True)

    sign_in = models.CharField("sign in with", max_length=20, choices=SignIn.choices, default=SignIn.PASSWORD)
    tenant = models.CharField("tenant id", max_length=253, blank=True)
    client_id = models.CharField("client id", max_length=253, blank=True)
    client_secret = SecretField(blank=True)
    authority = models.CharField(
        "sign-in server",
        max_length=200,
        blank=True,
        help_text="Leave empty unless you use a proxy or a test server.",
    )
    refresh_token = SecretField(blank=True, editable=False)
    access_token = SecretField(blank=True, editable=False)
    token_expires_at = models.DateTimeField(default=timezone.now, editable=False)

    uid_validity = models.PositiveBigIntegerField(default=0, editable=False)
    last_uid = models.PositiveBigIntegerField(default=0, editable=False)
    attempts = models.PositiveIntegerField(default=0, editable=False)  # For the mail after `last_uid`.
    poll_due_at = models.DateTimeField(default=timezone.now, editable=False)
    last_success_at = models.DateTimeField(null=True, editable=False)
    last_error = models.TextField(blank=True, editable=False)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "mailboxes"

    def __str__(self) -> str:
        return f"{self.username} on {self.host}"

    def clean(self) -> None:
        super().clean()
        if self.move_to.casefold() == self.folder.casefold():
            raise ValidationError({"move_to": "Choose a folder other than the one that is read."})
        if self.sign_in != SignIn.PASSWORD:
            needed = ["username", "client_id", "client_secret", *["tenant"] * (self.sign_in != SignIn.GOOGLE)]
            if missing := {
                name: "Required for this sign-in method." for name in needed if not getattr(self, name)
            }:
                raise ValidationError(missing)
        if self.authority and not is_secure_url(self.authority):
            raise ValidationError({"authority": "The address must start with https://, unless it is local."})

    @property
    def oauth_client(self) -> oauth.Client:
        provider = oauth.PROVIDERS[self.sign_in]
        return oauth.Client(provider, self.client_id, self.client_secret, self.tenant, self.authority)

    @property
    def needs_a_person(self) -> bool:
        return self.sign_in in (SignIn.MICROSOFT_USER, SignIn.GOOGLE)

    @property
    def has_readable_tokens(self) -> bool:
        return all(secret_or_none(self, name) is not None for name in ("refresh_token", "access_token"))

    @property
    def awaits_consent(self) -> bool:
        return self.needs_a_person and not secret_or_none(self, "refresh_token")


class OutgoingServer(MailServer, Singleton):
    sender = models.EmailField("send from")
    enabled = models.BooleanField("send notices by mail", default=True)

    def __str__(self) -> str:
        return self.host

    @property
    def is_usable(self) -> bool:
        return self.enabled and bool(self.host)
