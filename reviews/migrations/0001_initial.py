from decimal import Decimal

import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import django_fsm
from django.conf import settings
from django.db import migrations, models

import reviews.models.fields
import reviews.models.user


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="AttemptCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("failures_by_name", "Failures By Name"),
                            ("failures_by_address", "Failures By Address"),
                            ("resets_by_person", "Resets By Person"),
                            ("resets_by_address", "Resets By Address"),
                        ],
                        max_length=20,
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                ("count", models.PositiveSmallIntegerField(default=0)),
                ("ends_at", models.DateTimeField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("kind", "key"), name="attempt_count_once")],
            },
        ),
        migrations.CreateModel(
            name="AuditHead",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.PositiveBigIntegerField(default=0)),
                (
                    "hash",
                    models.CharField(
                        default="0000000000000000000000000000000000000000000000000000000000000000",
                        max_length=64,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Company",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="company name")),
                (
                    "tax_id",
                    models.CharField(
                        blank=True,
                        help_text="Your own, so that it is never taken for a supplier's.",
                        max_length=40,
                    ),
                ),
                ("currency", models.CharField(default="EUR", max_length=3)),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                (
                    "small_team",
                    models.BooleanField(
                        default=False,
                        help_text="Lets people approve their own work. Each such approval is marked in the audit trail.",
                        verbose_name="we are a small team",
                    ),
                ),
                (
                    "note_required",
                    models.BooleanField(default=False, verbose_name="every approval needs a note"),
                ),
                ("coding_required", models.BooleanField(default=False)),
                (
                    "second_factor_required",
                    models.BooleanField(
                        default=False,
                        help_text="Everyone who signs in with a password, you too, must set one up before they can go on.",
                        verbose_name="require a second factor",
                    ),
                ),
                ("policy_version", models.PositiveIntegerField(default=1)),
                (
                    "remind_days",
                    models.PositiveSmallIntegerField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(365),
                        ],
                        verbose_name="remind after (days)",
                    ),
                ),
                (
                    "escalate_days",
                    models.PositiveSmallIntegerField(
                        default=7,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(365),
                        ],
                        verbose_name="tell the admins after (days)",
                    ),
                ),
                (
                    "fail_days",
                    models.PositiveSmallIntegerField(
                        default=30,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(365),
                        ],
                        verbose_name="fail after (days)",
                    ),
                ),
                (
                    "key_confidence",
                    models.PositiveSmallIntegerField(
                        default=90,
                        help_text="Supplier, number, date, currency and total.",
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="key fields (%)",
                    ),
                ),
                (
                    "payment_confidence",
                    models.PositiveSmallIntegerField(
                        default=80,
                        help_text="Due date, amount due and IBAN, where the invoice has them.",
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="payment fields (%)",
                    ),
                ),
                (
                    "spot_check_percent",
                    models.PositiveSmallIntegerField(
                        default=2,
                        help_text="This share of the invoices that could skip review is reviewed anyway.",
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="spot checks (%)",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Controls",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "tolerance_percent",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("2"),
                        max_digits=5,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="an order may be overrun by (%)",
                    ),
                ),
                (
                    "tolerance_amount",
                    models.PositiveIntegerField(
                        default=100,
                        help_text="In the order's own currency.",
                        verbose_name="but by no more than",
                    ),
                ),
                (
                    "review_unknown_orders",
                    models.BooleanField(
                        default=True,
                        help_text="This starts with your first order. Switch it off if you keep only some orders here.",
                        verbose_name="review an invoice whose order is not on file",
                    ),
                ),
                (
                    "unusual_multiple",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="0 switches this check off.",
                        validators=[django.core.validators.MaxValueValidator(1000)],
                        verbose_name="an amount is unusual above (times the supplier's largest)",
                    ),
                ),
                (
                    "other_names",
                    models.TextField(
                        blank=True,
                        help_text="Your trading names and sister companies, one on each line.",
                        max_length=2000,
                        verbose_name="other names that invoices may be addressed to",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(max_length=64, unique=True)),
                ("size", models.PositiveBigIntegerField()),
                ("media_type", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host", models.CharField(max_length=255)),
                ("pid", models.PositiveIntegerField()),
                ("queues", models.JSONField()),
                ("version", models.CharField(max_length=40)),
                ("seen_at", models.DateTimeField()),
            ],
            options={
                "ordering": ["host", "pid"],
                "constraints": [models.UniqueConstraint(fields=("host", "pid"), name="heartbeat_once")],
            },
        ),
        migrations.CreateModel(
            name="LedgerCode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("account", "Account"),
                            ("cost_centre", "Cost centre"),
                            ("tax_code", "Tax code"),
                        ],
                        max_length=12,
                    ),
                ),
                ("code", models.CharField(help_text="Exactly as your ledger has it.", max_length=40)),
                ("name", models.CharField(max_length=200)),
                ("is_active", models.BooleanField(default=True, verbose_name="in use")),
            ],
            options={
                "ordering": ["kind", "code"],
                "constraints": [
                    models.UniqueConstraint(fields=("code", "kind"), name="ledger_code_once"),
                    models.CheckConstraint(
                        condition=models.Q(("kind__in", ["account", "cost_centre", "tax_code"])),
                        name="ledger_code_kind_is_known",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Mailbox",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host", models.CharField(max_length=253, verbose_name="server")),
                (
                    "port",
                    models.PositiveIntegerField(
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(65535),
                        ]
                    ),
                ),
                (
                    "security",
                    models.CharField(
                        choices=[
                            ("tls", "TLS"),
                            ("starttls", "STARTTLS"),
                            ("none", "None (this machine only)"),
                        ],
                        default="tls",
                        max_length=10,
                        verbose_name="encryption",
                    ),
                ),
                ("username", models.CharField(blank=True, max_length=254, verbose_name="user name")),
                ("password", reviews.models.fields.SecretField(blank=True)),
                ("folder", models.CharField(default="INBOX", max_length=200)),
                (
                    "start_date",
                    models.DateField(
                        blank=True, help_text="Mail from before this day is left alone.", null=True
                    ),
                ),
                (
                    "move_to",
                    models.CharField(
                        blank=True, help_text="A folder for stored mail. Optional.", max_length=200
                    ),
                ),
                ("enabled", models.BooleanField(default=True, verbose_name="fetch mail from it")),
                (
                    "sign_in",
                    models.CharField(
                        choices=[
                            ("password", "Password"),
                            ("microsoft_app", "Microsoft 365, as an application"),
                            ("microsoft_user", "Microsoft 365, as a person"),
                            ("google", "Google, as a person"),
                        ],
                        default="password",
                        max_length=20,
                        verbose_name="sign in with",
                    ),
                ),
                ("tenant", models.CharField(blank=True, max_length=253, verbose_name="tenant id")),
                ("client_id", models.CharField(blank=True, max_length=253, verbose_name="client id")),
                ("client_secret", reviews.models.fields.SecretField(blank=True)),
                (
                    "authority",
                    models.CharField(
                        blank=True,
                        help_text="Leave it empty, unless you use a proxy or a test server.",
                        max_length=200,
                        verbose_name="sign-in server",
                    ),
                ),
                ("refresh_token", reviews.models.fields.SecretField(blank=True, editable=False)),
                ("access_token", reviews.models.fields.SecretField(blank=True, editable=False)),
                ("token_expires_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("uid_validity", models.PositiveBigIntegerField(default=0, editable=False)),
                ("last_uid", models.PositiveBigIntegerField(default=0, editable=False)),
                ("attempts", models.PositiveIntegerField(default=0, editable=False)),
                ("poll_due_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("last_success_at", models.DateTimeField(editable=False, null=True)),
                ("last_error", models.TextField(blank=True, editable=False)),
            ],
            options={
                "verbose_name_plural": "mailboxes",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ModelEndpoint",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "enabled",
                    models.BooleanField(default=False, verbose_name="ask a model about doubtful invoices"),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="An OpenAI-compatible API, such as http://localhost:11434/v1.",
                        max_length=500,
                        verbose_name="address",
                    ),
                ),
                ("model", models.CharField(blank=True, max_length=200)),
                ("api_key", reviews.models.fields.SecretField(blank=True)),
                (
                    "monthly_tokens",
                    models.PositiveIntegerField(
                        default=1000000,
                        help_text="Once it is spent, nothing more is asked.",
                        verbose_name="monthly budget (tokens)",
                    ),
                ),
                (
                    "requests_per_minute",
                    models.PositiveSmallIntegerField(
                        default=20,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(600),
                        ],
                    ),
                ),
                (
                    "timeout_seconds",
                    models.PositiveSmallIntegerField(
                        default=30,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(90),
                        ],
                        verbose_name="timeout (seconds)",
                    ),
                ),
                ("next_request_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="OutgoingServer",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("host", models.CharField(max_length=253, verbose_name="server")),
                (
                    "port",
                    models.PositiveIntegerField(
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(65535),
                        ]
                    ),
                ),
                (
                    "security",
                    models.CharField(
                        choices=[
                            ("tls", "TLS"),
                            ("starttls", "STARTTLS"),
                            ("none", "None (this machine only)"),
                        ],
                        default="tls",
                        max_length=10,
                        verbose_name="encryption",
                    ),
                ),
                ("username", models.CharField(blank=True, max_length=254, verbose_name="user name")),
                ("password", reviews.models.fields.SecretField(blank=True)),
                ("sender", models.EmailField(max_length=254, verbose_name="send from")),
                ("enabled", models.BooleanField(default=True, verbose_name="send notices by mail")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PayingAccount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(help_text="What payers know it by.", max_length=60, unique=True)),
                (
                    "format",
                    models.CharField(
                        choices=[("sepa", "SEPA"), ("nacha", "NACHA"), ("csv", "CSV")], max_length=10
                    ),
                ),
                (
                    "currency",
                    models.CharField(
                        help_text="Only invoices in this currency are paid from it.", max_length=3
                    ),
                ),
                (
                    "holder_name",
                    models.CharField(
                        blank=True,
                        help_text="Your company, as the bank knows it.",
                        max_length=140,
                        verbose_name="account holder",
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="in use")),
                ("iban", models.CharField(blank=True, max_length=34, verbose_name="IBAN")),
                ("bic", models.CharField(blank=True, max_length=11, verbose_name="BIC")),
                ("town", models.CharField(blank=True, help_text="Of your company's address.", max_length=35)),
                ("country", models.CharField(blank=True, help_text="Two letters, such as DE.", max_length=2)),
                (
                    "sepa_version",
                    models.CharField(
                        choices=[
                            ("09", "pain.001.001.09"),
                            ("03", "pain.001.001.03, for a bank that takes no newer"),
                        ],
                        default="09",
                        max_length=2,
                        verbose_name="file version",
                    ),
                ),
                ("bank_name", models.CharField(blank=True, max_length=23)),
                ("routing_number", models.CharField(blank=True, max_length=9)),
                (
                    "company_id",
                    models.CharField(
                        blank=True, help_text="From your bank: often 1 and then your EIN.", max_length=10
                    ),
                ),
                (
                    "immediate_origin",
                    models.CharField(
                        blank=True,
                        help_text="Only if your bank wants something other than the company id.",
                        max_length=10,
                    ),
                ),
                (
                    "is_balanced",
                    models.BooleanField(
                        default=False,
                        help_text="Some banks want one, from the account below.",
                        verbose_name="add a balancing debit",
                    ),
                ),
                ("account_number", models.CharField(blank=True, max_length=17)),
                (
                    "uses_crlf",
                    models.BooleanField(
                        default=True, help_text="Otherwise with LF.", verbose_name="end lines with CR LF"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Supplier",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("name_key", models.CharField(db_index=True, editable=False, max_length=200)),
                ("ledger_name", models.CharField(blank=True, max_length=200)),
                ("tax_id", models.CharField(blank=True, db_index=True, max_length=40)),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("po_required", models.BooleanField(default=True)),
                ("terms_days", models.PositiveSmallIntegerField(null=True)),
                ("currency", models.CharField(blank=True, max_length=3)),
                (
                    "payment_method",
                    models.CharField(
                        choices=[
                            ("transfer", "Bank transfer"),
                            ("card", "Card"),
                            ("direct_debit", "Direct debit"),
                        ],
                        default="transfer",
                        max_length=12,
                    ),
                ),
                ("blocked_because", models.TextField(blank=True)),
                (
                    "merged_into",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.supplier",
                    ),
                ),
            ],
            options={
                "ordering": ["name_key", "pk"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(models.Q(("tax_id", ""), _negated=True), ("merged_into", None)),
                        fields=("tax_id",),
                        name="supplier_tax_id_once",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("merged_into", None)),
                        fields=("name_key", "tax_id"),
                        name="supplier_once",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Sweeper",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("seen_at", models.DateTimeField(null=True)),
                ("has_alerted", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined"),
                ),
                (
                    "is_reviewer",
                    models.BooleanField(
                        default=False,
                        help_text="Corrects and confirms uncertain invoices, and keeps suppliers.",
                        verbose_name="reviewer",
                    ),
                ),
                (
                    "is_manager",
                    models.BooleanField(
                        default=False, help_text="Approves, rejects or sends back.", verbose_name="manager"
                    ),
                ),
                (
                    "is_payer",
                    models.BooleanField(
                        default=False,
                        help_text="Makes payment runs, and marks them paid or returned.",
                        verbose_name="payer",
                    ),
                ),
                (
                    "is_admin",
                    models.BooleanField(
                        default=False,
                        help_text="Handles failures, and manages people, mailboxes and settings.",
                        verbose_name="admin",
                    ),
                ),
                (
                    "is_auditor",
                    models.BooleanField(
                        default=False, help_text="Reads everything, changes nothing.", verbose_name="auditor"
                    ),
                ),
                (
                    "daily_digest",
                    models.BooleanField(
                        default=False,
                        help_text="One mail each morning, in place of a mail for each invoice that waits.",
                    ),
                ),
                ("digest_day", models.DateField(editable=False, null=True)),
                ("sso_issuer", models.CharField(blank=True, editable=False, max_length=500)),
                ("sso_subject", models.CharField(blank=True, editable=False, max_length=255)),
                ("session_epoch", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "ordering": ["username"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("sso_subject", ""), _negated=True),
                        fields=("sso_issuer", "sso_subject"),
                        name="identity_once",
                    )
                ],
            },
            managers=[
                ("objects", reviews.models.user.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("url", reviews.models.fields.SecretField()),
                ("host", models.TextField()),
                ("states", models.JSONField(default=list)),
                ("deduplicates", models.BooleanField(default=False)),
                ("is_paused", models.BooleanField(default=False)),
                ("secret", reviews.models.fields.SecretField()),
                ("old_secret", reviews.models.fields.SecretField(blank=True)),
                ("old_secret_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("ready_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="api_tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("last_characters", models.CharField(max_length=4)),
                ("scopes", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                ("revoked_at", models.DateTimeField(null=True)),
                ("last_used_at", models.DateTimeField(null=True)),
                ("rate_minute", models.PositiveBigIntegerField(default=0)),
                ("rate_drawn", models.PositiveIntegerField(default=0)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="ApprovalGroup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "members",
                    models.ManyToManyField(related_name="approval_groups", to=settings.AUTH_USER_MODEL),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ApprovalRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=100)),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("at_least_minor", models.BigIntegerField(default=0)),
                (
                    "supplier",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="approval_rules",
                        to="reviews.supplier",
                    ),
                ),
                (
                    "cost_centre",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.ledgercode",
                    ),
                ),
            ],
            options={
                "ordering": ["position", "pk"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("at_least_minor", 0), models.Q(("currency", ""), _negated=True), _connector="OR"
                        ),
                        name="rule_amount_has_a_currency",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Delegation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "manager",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "delegate",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("first_day", models.DateField()),
                ("last_day", models.DateField()),
            ],
            options={
                "ordering": ["first_day", "pk"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("first_day__lte", models.F("last_day"))),
                        name="delegation_has_a_day",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("manager", models.F("delegate")), _negated=True),
                        name="delegate_is_another",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="KeyedUpload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sender",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("key", models.CharField(max_length=255)),
                ("sha256", models.CharField(max_length=64)),
                ("invoice_ids", models.JSONField()),
                ("problem", models.TextField(blank=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("sender", "key"), name="upload_key_once")],
            },
        ),
        migrations.CreateModel(
            name="LedgerExport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("request_key", models.CharField(max_length=64, unique=True)),
                ("options_json", models.JSONField()),
                ("content", models.BinaryField()),
                ("extension", models.CharField(max_length=4)),
                ("parts", models.PositiveSmallIntegerField()),
                (
                    "created_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Mail",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.document"
                    ),
                ),
                ("fingerprint", models.CharField(db_index=True, default="", max_length=64)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("mail", "Mail"),
                            ("folder", "Watched folder"),
                            ("upload", "Upload"),
                            ("command", "Command line"),
                            ("api", "API"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "mailbox",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="mails",
                        to="reviews.mailbox",
                    ),
                ),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sender", models.CharField(blank=True, max_length=320)),
                ("subject", models.CharField(blank=True, max_length=500)),
                ("message_id", models.CharField(blank=True, max_length=250)),
                ("text", models.TextField(blank=True)),
                ("checked_by", models.CharField(blank=True, max_length=253)),
                ("spf", models.CharField(blank=True, max_length=12)),
                ("dkim", models.CharField(blank=True, max_length=12)),
                ("dmarc", models.CharField(blank=True, max_length=12)),
                ("ignored_because", models.TextField(blank=True)),
                ("problem", models.TextField(blank=True)),
                ("is_task", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["-pk"],
                "indexes": [
                    models.Index(condition=models.Q(("is_task", True)), fields=["id"], name="mail_tasks")
                ],
            },
        ),
        migrations.CreateModel(
            name="PaymentRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("request_key", models.CharField(max_length=64, unique=True)),
                ("digest", models.CharField(max_length=64)),
                (
                    "account",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="reviews.payingaccount",
                    ),
                ),
                (
                    "format",
                    models.CharField(
                        choices=[("sepa", "SEPA"), ("nacha", "NACHA"), ("csv", "CSV")], max_length=10
                    ),
                ),
                ("pay_on", models.DateField()),
                ("content", models.BinaryField()),
                (
                    "created_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "void_asked_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("void_note", models.TextField(blank=True)),
                ("voided_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="PurchaseOrder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.CharField(max_length=100)),
                ("key", models.CharField(editable=False, max_length=100, unique=True)),
                (
                    "supplier",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="orders",
                        to="reviews.supplier",
                    ),
                ),
                ("currency", models.CharField(max_length=3)),
                ("amount_minor", models.BigIntegerField()),
                ("is_closed", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="SecondFactor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="second_factor",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("secret", reviews.models.fields.SecretField()),
                ("last_step", models.PositiveBigIntegerField()),
                ("recovery_digests", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="SupplierAlias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "supplier",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="reviews.supplier",
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("name_key", models.CharField(db_index=True, max_length=200)),
                ("tax_id", models.CharField(blank=True, db_index=True, max_length=40)),
            ],
            options={
                "ordering": ["name_key", "pk"],
            },
        ),
        migrations.CreateModel(
            name="TableImport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table", models.CharField(max_length=20)),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.document"
                    ),
                ),
                ("file_name", models.CharField(max_length=255)),
                (
                    "imported_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("imported_at", models.DateTimeField(null=True)),
                ("summary", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="UsualCoding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("splits_json", models.JSONField(default=list)),
                (
                    "supplier",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="usual_codings",
                        to="reviews.supplier",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="BankAccount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "supplier",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="accounts",
                        to="reviews.supplier",
                    ),
                ),
                ("holder_name", models.CharField(max_length=200)),
                ("iban", models.CharField(blank=True, db_index=True, max_length=34, verbose_name="IBAN")),
                ("routing_number", models.CharField(blank=True, max_length=9)),
                ("account_number", models.CharField(blank=True, max_length=17)),
                ("is_savings", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("proposed", "Not verified"),
                            ("verified", "Verified"),
                            ("retired", "Retired"),
                        ],
                        default="proposed",
                        max_length=10,
                    ),
                ),
                (
                    "proposed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "first_proposed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("proposed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="accounts",
                        to="reviews.tableimport",
                    ),
                ),
                (
                    "verified_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("verification_note", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["-pk"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status", "retired"), _negated=True),
                        fields=("supplier", "iban", "routing_number", "account_number"),
                        name="account_on_file_once",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("iban", ""), ("account_number", ""), _connector="XOR"),
                        name="account_has_one_number",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="PaidInvoice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="paid_invoices",
                        to="reviews.tableimport",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("invoice", "Invoice"), ("credit_note", "Credit note"), ("other", "Other")],
                        max_length=12,
                    ),
                ),
                (
                    "supplier",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="paid_invoices",
                        to="reviews.supplier",
                    ),
                ),
                ("supplier_name", models.CharField(max_length=200)),
                ("supplier_key", models.CharField(max_length=200)),
                ("invoice_number", models.CharField(max_length=100)),
                ("number_key", models.CharField(max_length=100)),
                ("invoice_date", models.DateField()),
                ("currency", models.CharField(max_length=3)),
                ("total_minor", models.BigIntegerField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["supplier", "total_minor", "invoice_date"], name="paid_by_total"),
                    models.Index(fields=["supplier", "number_key"], name="paid_by_number"),
                    models.Index(fields=["supplier", "invoice_date"], name="paid_by_date"),
                    models.Index(fields=["number_key", "total_minor"], name="paid_of_any_supplier"),
                ],
            },
        ),
        migrations.CreateModel(
            name="RuleStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="reviews.approvalrule",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.approvalgroup",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("user", None), ("group", None), _connector="OR"),
                        name="step_names_one",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ApprovalRound",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("snapshot_text", models.TextField()),
                ("digest", models.CharField(max_length=64)),
                (
                    "bank_account",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="reviews.bankaccount",
                    ),
                ),
                ("steps_json", models.JSONField()),
                ("reason", models.TextField()),
                ("policy_version", models.PositiveIntegerField()),
                ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "submitted_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("closed_at", models.DateTimeField(null=True)),
                ("step", models.PositiveSmallIntegerField(default=1)),
                (
                    "step_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "step_group",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.approvalgroup",
                    ),
                ),
                ("blocked_step", models.TextField(blank=True)),
                (
                    "reserved",
                    models.ManyToManyField(related_name="reserved_rounds", to=settings.AUTH_USER_MODEL),
                ),
            ],
            options={
                "ordering": ["invoice_id", "number"],
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="reviews.approvalround",
                    ),
                ),
                ("step", models.PositiveSmallIntegerField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "on_behalf_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "verdict",
                    models.CharField(
                        choices=[("approve", "Approved"), ("reject", "Rejected"), ("send_back", "Sent back")],
                        max_length=10,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("own_work", models.BooleanField(default=False)),
                ("decided_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["round_id", "step"],
                "constraints": [
                    models.UniqueConstraint(fields=("round", "step"), name="one_decision_per_step")
                ],
            },
        ),
        migrations.CreateModel(
            name="Invoice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    django_fsm.FSMField(
                        choices=[
                            ("received", "Being read"),
                            ("extracted", "Being checked"),
                            ("needs_review", "Needs review"),
                            ("awaiting_approval", "Awaiting approval"),
                            ("payment_ready", "Ready to pay"),
                            ("exported", "In a payment run"),
                            ("paid", "Paid"),
                            ("failed", "Failed"),
                        ],
                        default="received",
                        max_length=20,
                        protected=True,
                    ),
                ),
                ("state_since", models.DateTimeField(default=django.utils.timezone.now)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("workflow_version", models.PositiveSmallIntegerField(default=1)),
                ("clock_started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("lateness", models.PositiveSmallIntegerField(default=0)),
                ("held_at", models.DateTimeField(null=True)),
                ("hold_until", models.DateField(null=True)),
                ("hold_reason", models.TextField(blank=True)),
                (
                    "failure_reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("unreadable", "Unreadable file"),
                            ("encrypted", "Needs a password"),
                            ("too_large", "Too large"),
                            ("attempts_exhausted", "Technical failure"),
                            ("totals_mismatch", "Sums disagree"),
                            ("duplicate", "Duplicate"),
                            ("not_an_invoice", "Not an invoice"),
                            ("rejected", "Rejected"),
                            ("cancelled", "Cancelled"),
                            ("review_timeout", "Not reviewed in time"),
                            ("approval_timeout", "Not approved in time"),
                        ],
                        max_length=20,
                    ),
                ),
                ("failure_message", models.TextField(blank=True)),
                (
                    "failed_in",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("received", "Being read"),
                            ("extracted", "Being checked"),
                            ("needs_review", "Needs review"),
                            ("awaiting_approval", "Awaiting approval"),
                            ("payment_ready", "Ready to pay"),
                            ("exported", "In a payment run"),
                            ("paid", "Paid"),
                            ("failed", "Failed"),
                        ],
                        max_length=20,
                    ),
                ),
                ("failed_attempts", models.PositiveSmallIntegerField(default=0)),
                ("nightly_retries", models.PositiveSmallIntegerField(default=0)),
                ("last_error", models.TextField(blank=True)),
                (
                    "duplicate_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="duplicates",
                        to="reviews.invoice",
                    ),
                ),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "filed_as",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("supporting", "Supporting file"),
                            ("statement", "Statement"),
                            ("reminder", "Reminder"),
                            ("ignored", "Ignored"),
                            ("split", "Split into several"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "supports",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="supporting_files",
                        to="reviews.invoice",
                    ),
                ),
                (
                    "split_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="excerpts",
                        to="reviews.invoice",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="invoices",
                        to="reviews.document",
                    ),
                ),
                ("file_name", models.CharField(max_length=255)),
                ("file_password", reviews.models.fields.SecretField(blank=True)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("mail", "Mail"),
                            ("folder", "Watched folder"),
                            ("upload", "Upload"),
                            ("command", "Command line"),
                            ("api", "API"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "mail",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="invoices",
                        to="reviews.mail",
                    ),
                ),
                ("received_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("reader_version", models.CharField(blank=True, max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[("invoice", "Invoice"), ("credit_note", "Credit note"), ("other", "Other")],
                        default="invoice",
                        max_length=12,
                    ),
                ),
                (
                    "supplier",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="invoices",
                        to="reviews.supplier",
                    ),
                ),
                ("supplier_name", models.CharField(blank=True, max_length=200)),
                ("supplier_key", models.CharField(blank=True, max_length=200)),
                ("supplier_tax_id", models.CharField(blank=True, max_length=40)),
                ("invoice_number", models.CharField(blank=True, max_length=100)),
                ("number_key", models.CharField(blank=True, max_length=100)),
                ("invoice_date", models.DateField(null=True)),
                ("due_date", models.DateField(null=True)),
                ("is_due_by_terms", models.BooleanField(default=False)),
                ("po_number", models.CharField(blank=True, max_length=100)),
                ("order_key", models.CharField(blank=True, max_length=100)),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("subtotal_minor", models.BigIntegerField(null=True)),
                ("tax_minor", models.BigIntegerField(null=True)),
                ("total_minor", models.BigIntegerField(null=True)),
                ("amount_due_minor", models.BigIntegerField(null=True)),
                ("amount_to_pay_minor", models.BigIntegerField(null=True)),
                ("iban", models.CharField(blank=True, max_length=34)),
                ("payment_reference", models.CharField(blank=True, max_length=140)),
                ("lines", models.JSONField(default=list)),
                (
                    "route",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("straight", "Skipped review"),
                            ("review", "Reviewed"),
                            ("spot_check", "Spot check"),
                        ],
                        db_index=True,
                        max_length=10,
                    ),
                ),
                ("clean_position", models.PositiveBigIntegerField(db_index=True, null=True)),
                ("confirmed_fields", models.JSONField(default=list)),
                ("reviewed_at", models.DateTimeField(null=True)),
                ("corrected_fields", models.JSONField(null=True)),
                (
                    "round",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.approvalround",
                    ),
                ),
                ("discriminator", models.PositiveBigIntegerField(default=0)),
                (
                    "editors",
                    models.ManyToManyField(related_name="edited_invoices", to=settings.AUTH_USER_MODEL),
                ),
            ],
            options={
                "ordering": ["pk"],
                "indexes": [
                    models.Index(fields=["state", "due_date"], name="invoice_queue"),
                    models.Index(fields=["state", "clock_started_at"], name="invoice_deadline"),
                    models.Index(
                        fields=["state", "closed_at", "failure_reason"], name="invoice_open_failures"
                    ),
                    models.Index(fields=["supplier", "total_minor", "invoice_date"], name="invoice_by_total"),
                    models.Index(fields=["supplier", "number_key"], name="invoice_by_number"),
                    models.Index(fields=["supplier", "invoice_date"], name="invoice_by_date"),
                    models.Index(fields=["number_key", "total_minor"], name="invoice_of_any_supplier"),
                    models.Index(fields=["order_key", "supplier"], name="invoice_by_order"),
                    models.Index(
                        fields=["state", "closed_at", "hold_until", "due_date"], name="invoice_open"
                    ),
                    models.Index(fields=["state", "state_since", "filed_as"], name="invoice_tabs"),
                    models.Index(fields=["currency", "filed_as", "state"], name="invoice_currency_tabs"),
                    models.Index(fields=["supplier", "filed_as", "state"], name="invoice_supplier_tabs"),
                    models.Index(
                        condition=models.Q(("corrected_fields__isnull", False)),
                        fields=["received_at", "filed_as", "state", "supplier", "corrected_fields", "id"],
                        name="invoice_corrected",
                    ),
                    models.Index(fields=["state", "id"], name="invoice_sort_state"),
                    models.Index(fields=["supplier_key", "id"], name="invoice_sort_supplier_key"),
                    models.Index(fields=["invoice_date", "id"], name="invoice_sort_invoice_date"),
                    models.Index(fields=["due_date", "id"], name="invoice_sort_due_date"),
                    models.Index(fields=["total_minor", "id"], name="invoice_sort_total_minor"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(
                            ("state__in", ("awaiting_approval", "payment_ready", "exported", "paid"))
                        ),
                        fields=("supplier", "kind", "number_key", "currency", "total_minor", "discriminator"),
                        name="invoice_payable_once",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("state__in", ("awaiting_approval", "payment_ready", "exported", "paid")),
                                _negated=True,
                            ),
                            models.Q(
                                ("round__isnull", False),
                                ("supplier__isnull", False),
                                ("total_minor__isnull", False),
                            ),
                            _connector="OR",
                        ),
                        name="invoice_payable_is_complete",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("state", "failed"), ("failure_reason", ""), _connector="XOR"),
                        name="invoice_fails_with_a_reason",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "state__in",
                                [
                                    "received",
                                    "extracted",
                                    "needs_review",
                                    "awaiting_approval",
                                    "payment_ready",
                                    "exported",
                                    "paid",
                                    "failed",
                                ],
                            )
                        ),
                        name="invoice_state_is_known",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("number", models.PositiveBigIntegerField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField(db_index=True)),
                (
                    "actor",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("action", models.CharField(max_length=40)),
                (
                    "invoice",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="reviews.invoice",
                    ),
                ),
                ("subject", models.CharField(blank=True, db_index=True, max_length=60)),
                (
                    "from_state",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("received", "Being read"),
                            ("extracted", "Being checked"),
                            ("needs_review", "Needs review"),
                            ("awaiting_approval", "Awaiting approval"),
                            ("payment_ready", "Ready to pay"),
                            ("exported", "In a payment run"),
                            ("paid", "Paid"),
                            ("failed", "Failed"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "to_state",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("received", "Being read"),
                            ("extracted", "Being checked"),
                            ("needs_review", "Needs review"),
                            ("awaiting_approval", "Awaiting approval"),
                            ("payment_ready", "Ready to pay"),
                            ("exported", "In a payment run"),
                            ("paid", "Paid"),
                            ("failed", "Failed"),
                        ],
                        max_length=20,
                    ),
                ),
                ("text", models.TextField()),
                ("hash", models.CharField(max_length=64)),
            ],
            options={
                "ordering": ["number"],
                "indexes": [
                    models.Index(fields=["actor", "at", "number"], name="event_by_actor"),
                    models.Index(fields=["action", "at", "number"], name="event_by_action"),
                ],
            },
        ),
        migrations.CreateModel(
            name="InvoiceCoding",
            fields=[
                ("splits_json", models.JSONField(default=list)),
                (
                    "invoice",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="coding",
                        serialize=False,
                        to="reviews.invoice",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="InvoiceFinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "invoice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="reviews.invoice",
                    ),
                ),
                ("key", models.CharField(max_length=16)),
                ("code", models.CharField(max_length=30)),
                ("field", models.CharField(blank=True, max_length=30)),
                ("message", models.TextField()),
                (
                    "other_invoice",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.invoice",
                    ),
                ),
                (
                    "paid_invoice",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.paidinvoice",
                    ),
                ),
                (
                    "waived_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("waiver_note", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [models.UniqueConstraint(fields=("invoice", "key"), name="finding_once")],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "invoice",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="job",
                        serialize=False,
                        to="reviews.invoice",
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[("read", "Reading"), ("ocr", "Reading by OCR"), ("screen", "Checking")],
                        max_length=10,
                    ),
                ),
                ("due_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("token", models.UUIDField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("last_error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="LedgerEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "invoice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ledger_entries",
                        to="reviews.invoice",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.approvalround",
                    ),
                ),
                (
                    "export",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="reviews.ledgerexport",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("agrees", "In the ledger"),
                            ("sent_back", "Sent back since"),
                            ("changed", "Changed since"),
                            ("stopped", "Stopped since"),
                            ("released", "Taken out again"),
                        ],
                        db_index=True,
                        default="agrees",
                        max_length=10,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "ledger entries",
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status", "released"), _negated=True),
                        fields=("invoice",),
                        name="in_the_ledger_once",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="MailPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "mail",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="parts", to="reviews.mail"
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.document"
                    ),
                ),
                ("file_name", models.CharField(max_length=255)),
                ("inside", models.TextField(blank=True)),
                ("embedded", models.BooleanField(default=False)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("invoice", "Taken as an invoice"),
                            ("opened", "Opened"),
                            ("kept", "Kept with the mail"),
                            ("ignored", "Ignored"),
                            ("unopened", "Not opened"),
                        ],
                        max_length=12,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "invoice",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.invoice",
                    ),
                ),
                (
                    "taken_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "invoice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="model_calls",
                        to="reviews.invoice",
                    ),
                ),
                ("started_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("model", models.CharField(max_length=200)),
                ("prompt_version", models.CharField(max_length=40)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("answered", "Answered"),
                            ("malformed", "Malformed"),
                            ("rate_limited", "Rate limited"),
                            ("server_error", "Server error"),
                            ("timed_out", "Timed out"),
                            ("unreachable", "Unreachable"),
                            ("refused", "Refused"),
                        ],
                        max_length=20,
                    ),
                ),
                ("response_id", models.CharField(blank=True, max_length=200)),
                ("prompt_tokens", models.PositiveIntegerField()),
                ("completion_tokens", models.PositiveIntegerField()),
                ("raw_output", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "invoice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payments",
                        to="reviews.invoice",
                    ),
                ),
                (
                    "round",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payment",
                        to="reviews.approvalround",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payments",
                        to="reviews.paymentrun",
                    ),
                ),
                ("line", models.PositiveSmallIntegerField(null=True)),
                (
                    "method",
                    models.CharField(
                        choices=[
                            ("transfer", "Bank transfer"),
                            ("card", "Card"),
                            ("direct_debit", "Direct debit"),
                            ("elsewhere", "Another system"),
                            ("set_off", "Set-off or refund"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("exported", "With the bank"),
                            ("paid", "Paid"),
                            ("returned", "Returned"),
                            ("voided", "Voided"),
                        ],
                        max_length=10,
                    ),
                ),
                ("currency", models.CharField(max_length=3)),
                ("amount_minor", models.BigIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["pk"],
                "indexes": [models.Index(fields=["run", "status"], name="payment_by_run")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status__in", ["exported", "paid"])),
                        fields=("invoice",),
                        name="one_live_payment",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("line", None), ("run", None)),
                            models.Q(("line__isnull", False), ("run__isnull", False)),
                            _connector="OR",
                        ),
                        name="payment_in_a_run_has_a_line",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "invoice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seats",
                        to="reviews.invoice",
                    ),
                ),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Stay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "invoice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="stays",
                        to="reviews.invoice",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("received", "Being read"),
                            ("extracted", "Being checked"),
                            ("needs_review", "Needs review"),
                            ("awaiting_approval", "Awaiting approval"),
                            ("payment_ready", "Ready to pay"),
                            ("exported", "In a payment run"),
                            ("paid", "Paid"),
                            ("failed", "Failed"),
                        ],
                        max_length=20,
                    ),
                ),
                ("ended_at", models.DateTimeField()),
                ("milliseconds", models.BigIntegerField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["ended_at", "state", "milliseconds"], name="stay_by_end"),
                    models.Index(fields=["state", "milliseconds", "ended_at"], name="stay_by_length"),
                ],
            },
        ),
        migrations.CreateModel(
            name="StoredReading",
            fields=[
                (
                    "invoice",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="reviews.invoice",
                    ),
                ),
                ("result_json", models.TextField()),
                ("pages_json", models.TextField()),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="SupplierLesson",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "supplier",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lessons",
                        to="reviews.supplier",
                    ),
                ),
                (
                    "invoice",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="reviews.invoice"
                    ),
                ),
                ("lesson_json", models.TextField()),
                ("learned_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["-learned_at", "-pk"],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deliveries",
                        to="reviews.event",
                    ),
                ),
                (
                    "channel",
                    models.CharField(choices=[("mail", "Mail"), ("webhook", "Webhook")], max_length=10),
                ),
                ("recipient", models.CharField(max_length=254)),
                (
                    "webhook",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="reviews.webhook",
                    ),
                ),
                ("subject", models.CharField(max_length=200)),
                ("body", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Waiting"),
                            ("sending", "Being sent"),
                            ("sent", "Sent"),
                            ("failed", "Not sent"),
                            ("unknown", "May have been sent"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_error", models.TextField(blank=True)),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "ordering": ["-pk"],
                "indexes": [
                    models.Index(fields=["status", "channel", "due_at"], name="delivery_due"),
                    models.Index(fields=["webhook", "status", "id"], name="delivery_by_webhook"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("event", "channel", "recipient"), name="deliver_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Fingerprint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "lesson",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fingerprints",
                        to="reviews.supplierlesson",
                    ),
                ),
                ("mark", models.CharField(db_index=True, max_length=200)),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.event"
                    ),
                ),
                ("text", models.TextField()),
                ("path", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("seen", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["-pk"],
                "indexes": [
                    models.Index(condition=models.Q(("seen", False)), fields=["user"], name="notice_unseen")
                ],
                "constraints": [models.UniqueConstraint(fields=("event", "user"), name="notice_once")],
            },
        ),
        migrations.AddField(
            model_name="approvalround",
            name="invoice",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="rounds", to="reviews.invoice"
            ),
        ),
        migrations.AddConstraint(
            model_name="approvalround",
            constraint=models.UniqueConstraint(fields=("invoice", "number"), name="round_number_once"),
        ),
        migrations.AddConstraint(
            model_name="approvalround",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)), fields=("invoice",), name="one_open_round"
            ),
        ),
    ]
