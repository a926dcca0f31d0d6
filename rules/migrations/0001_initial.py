import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import rules.language.conditions
import rules.language.delays
import rules.language.syntax
import rules.language.triggers


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("companies", "0001_initial"),
        ("crm", "0001_initial"),
        ("events", "0001_initial"),
        ("outbound", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                (
                    "trigger",
                    models.CharField(
                        max_length=150,
                        validators=[rules.language.triggers.validate_trigger],
                        verbose_name="trigger",
                    ),
                ),
                ("trigger_params", models.JSONField(blank=True, default=dict)),
                (
                    "delay",
                    models.CharField(
                        default="now",
                        max_length=10,
                        validators=[rules.language.delays.validate_delay],
                        verbose_name="delay",
                    ),
                ),
                (
                    "working_hours",
                    models.BooleanField(
                        default=False,
                        help_text="Waits for the next working moment. The hours are among the settings.",
                        verbose_name="in working hours only",
                    ),
                ),
                (
                    "conditions",
                    models.JSONField(
                        blank=True,
                        default=list,
                        validators=[rules.language.conditions.validate_conditions],
                        verbose_name="conditions",
                    ),
                ),
                (
                    "frequency",
                    models.CharField(
                        choices=[
                            ("every_time", "Every time"),
                            ("once", "Once ever"),
                            ("once_in_days", "At most once in some days"),
                        ],
                        default="every_time",
                        max_length=15,
                        verbose_name="how often for each record",
                    ),
                ),
                (
                    "frequency_days",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3650),
                        ],
                        verbose_name="days in between",
                    ),
                ),
                (
                    "rollout",
                    models.PositiveSmallIntegerField(
                        default=100,
                        help_text="The share of records that it applies to. Raising it keeps those it had.",
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="roll-out in percent",
                    ),
                ),
                ("action", models.CharField(max_length=30, verbose_name="action")),
                ("params", models.JSONField(blank=True, default=dict)),
                (
                    "message",
                    models.TextField(
                        blank=True,
                        validators=[rules.language.syntax.validate_message],
                        verbose_name="message",
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[
                            ("live", "Live"),
                            ("review", "Review"),
                            ("shadow", "Shadow"),
                            ("paused", "Paused"),
                            ("off", "Off"),
                        ],
                        default="live",
                        max_length=10,
                        verbose_name="mode",
                    ),
                ),
                (
                    "urgent",
                    models.BooleanField(
                        default=False,
                        help_text="During an outage the owner gets a task at once; afterwards it goes first.",
                        verbose_name="urgent",
                    ),
                ),
                (
                    "late_after_hours",
                    models.PositiveSmallIntegerField(
                        default=48,
                        help_text="An e-mail that is later than this waits in the inbox for a person's yes.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(8760),
                        ],
                        verbose_name="ask when late by (hours)",
                    ),
                ),
                (
                    "review_percent",
                    models.PositiveSmallIntegerField(
                        default=100,
                        help_text="In review mode, this share of the jobs waits for a yes. The rest just act.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="share to review (%)",
                    ),
                ),
                (
                    "review_role",
                    models.CharField(
                        choices=[("member", "Member"), ("admin", "Admin"), ("owner", "Owner")],
                        default="admin",
                        help_text="This role and those above it, for all that the rule holds.",
                        max_length=10,
                        verbose_name="who may approve",
                    ),
                ),
                (
                    "version",
                    models.PositiveIntegerField(default=1, editable=False, verbose_name="version"),
                ),
                ("built_in", models.BooleanField(default=False, editable=False)),
                ("archived_at", models.DateTimeField(editable=False, null=True)),
                (
                    "company",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "follows",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="followers",
                        to="rules.rule",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        help_text="Is told when the rule cannot be carried out.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="owner",
                    ),
                ),
                (
                    "stage",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="crm.stage",
                        verbose_name="stage",
                    ),
                ),
            ],
            options={
                "verbose_name": "rule",
                "verbose_name_plural": "rules",
            },
        ),
        migrations.CreateModel(
            name="Incident",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cause", models.CharField(max_length=150)),
                (
                    "error_class",
                    models.CharField(
                        choices=[
                            ("transient_error", "Temporary failure"),
                            ("unknown_outcome", "Unknown outcome"),
                            ("permission_error", "Login refused"),
                            ("validation_error", "Missing or wrong data"),
                            ("business_rule_error", "The rule cannot be carried out"),
                            ("permanent_error", "Permanent failure"),
                        ],
                        max_length=30,
                        verbose_name="error class",
                    ),
                ),
                ("code", models.CharField(max_length=50, verbose_name="code")),
                ("message", models.CharField(max_length=300, verbose_name="message")),
                ("outage", models.BooleanField(default=False)),
                ("urgent", models.BooleanField(default=False)),
                ("assigned_at", models.DateTimeField(null=True)),
                ("opened_at", models.DateTimeField(verbose_name="opened")),
                ("closed_at", models.DateTimeField(null=True, verbose_name="closed")),
                (
                    "assigned_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "dependency",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="incidents",
                        to="outbound.dependency",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="owner",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rules.rule",
                    ),
                ),
            ],
            options={
                "verbose_name": "incident",
                "verbose_name_plural": "incidents",
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("deal_id", models.BigIntegerField(null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Waiting"),
                            ("running", "Running"),
                            ("waiting_for_review", "Waiting for approval"),
                            ("succeeded", "Done"),
                            ("skipped", "Skipped"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                        ],
                        default="queued",
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                ("due_at", models.DateTimeField(verbose_name="due")),
                ("run_at", models.DateTimeField(verbose_name="next try")),
                ("postponed_to", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True, verbose_name="ended")),
                ("code", models.CharField(blank=True, max_length=50, verbose_name="code")),
                (
                    "error_class",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("transient_error", "Temporary failure"),
                            ("unknown_outcome", "Unknown outcome"),
                            ("permission_error", "Login refused"),
                            ("validation_error", "Missing or wrong data"),
                            ("business_rule_error", "The rule cannot be carried out"),
                            ("permanent_error", "Permanent failure"),
                        ],
                        max_length=30,
                        verbose_name="error class",
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0, verbose_name="attempts")),
                ("retries", models.PositiveIntegerField(default=0)),
                ("token", models.CharField(blank=True, max_length=32)),
                ("lease_until", models.DateTimeField(null=True)),
                ("sending", models.BooleanField(default=False)),
                ("in_doubt", models.BooleanField(default=False)),
                ("escalated", models.BooleanField(default=False)),
                (
                    "company",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "dependency",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="outbound.dependency",
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="jobs",
                        to="events.event",
                    ),
                ),
                (
                    "incident",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="jobs",
                        to="rules.incident",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="rules.rule",
                        verbose_name="rule",
                    ),
                ),
            ],
            options={
                "verbose_name": "job",
                "verbose_name_plural": "jobs",
            },
        ),
        migrations.CreateModel(
            name="Intervention",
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
                            ("run_now", "Started early"),
                            ("postpone", "Postponed"),
                            ("cancel", "Cancelled"),
                            ("retry", "Tried again"),
                            ("mark_done", "Marked as done"),
                            ("discard", "Discarded"),
                            ("reassign", "Handed over"),
                        ],
                        max_length=10,
                    ),
                ),
                ("at", models.DateTimeField()),
                ("note", models.TextField(blank=True, max_length=2000)),
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "incident",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="interventions",
                        to="rules.incident",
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
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="interventions",
                        to="rules.job",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(verbose_name="attempt")),
                ("worker", models.CharField(max_length=100, verbose_name="worker")),
                ("rule_version", models.PositiveIntegerField(verbose_name="rule version")),
                ("started_at", models.DateTimeField(verbose_name="started")),
                ("ended_at", models.DateTimeField(null=True, verbose_name="ended")),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("queued", "Waiting"),
                            ("running", "Running"),
                            ("waiting_for_review", "Waiting for approval"),
                            ("succeeded", "Done"),
                            ("skipped", "Skipped"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                        ],
                        default="running",
                        max_length=20,
                        verbose_name="outcome",
                    ),
                ),
                (
                    "error_class",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("transient_error", "Temporary failure"),
                            ("unknown_outcome", "Unknown outcome"),
                            ("permission_error", "Login refused"),
                            ("validation_error", "Missing or wrong data"),
                            ("business_rule_error", "The rule cannot be carried out"),
                            ("permanent_error", "Permanent failure"),
                        ],
                        max_length=30,
                        verbose_name="error class",
                    ),
                ),
                ("code", models.CharField(blank=True, max_length=50, verbose_name="code")),
                ("message", models.CharField(blank=True, max_length=300, verbose_name="message")),
                ("sent_at", models.DateTimeField(null=True, verbose_name="sent")),
                ("capped", models.BooleanField(default=False)),
                (
                    "recipient",
                    models.CharField(blank=True, max_length=300, verbose_name="recipient"),
                ),
                (
                    "reference",
                    models.CharField(blank=True, max_length=300, verbose_name="message id"),
                ),
                ("action", models.CharField(blank=True, max_length=30)),
                ("proposal", models.JSONField(null=True)),
                ("dependency_id", models.BigIntegerField(null=True)),
                ("token", models.CharField(blank=True, max_length=32)),
                ("topic", models.CharField(blank=True, max_length=100)),
                ("progress", models.PositiveSmallIntegerField(null=True)),
                (
                    "company",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tries",
                        to="rules.job",
                    ),
                ),
            ],
            options={
                "verbose_name": "attempt",
                "verbose_name_plural": "attempts",
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("review_mode", "The rule asked for approval."),
                            ("spot_check", "The job was picked for a spot check."),
                            ("asked_before", "The job was held before, and needs a new answer."),
                            ("late", "The e-mail is very late."),
                            ("rule_cap", "The rule has sent as many e-mails as it may in an hour."),
                            ("recipient_cap", "The recipient has had enough e-mails for a day."),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("expired", "Expired"),
                            ("void", "Void"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("action", models.CharField(max_length=30)),
                ("rule_version", models.PositiveIntegerField()),
                ("proposal", models.JSONField()),
                ("edit", models.JSONField(default=dict)),
                ("data", models.JSONField(default=dict)),
                ("fingerprint", models.CharField(max_length=64)),
                ("grounds", models.CharField(max_length=64)),
                ("opened_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField()),
                (
                    "last_notice",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "None"),
                            (1, "Reminder"),
                            (2, "Deputy"),
                            (3, "Owner"),
                            (4, "Expiry"),
                        ],
                        default=0,
                    ),
                ),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "decided_as",
                    models.CharField(
                        blank=True,
                        choices=[("member", "Member"), ("admin", "Admin"), ("owner", "Owner")],
                        max_length=10,
                    ),
                ),
                ("note", models.TextField(blank=True, max_length=2000)),
                ("lapsed_at", models.DateTimeField(null=True)),
                ("void_because", models.CharField(blank=True, max_length=300)),
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "earlier",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="rules.review",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="rules.job",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "approval",
                "verbose_name_plural": "approvals",
            },
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                (
                    "rule",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="rules.rule",
                    ),
                ),
                ("user_id", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="RuleVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("definition", models.JSONField()),
                ("at", models.DateTimeField()),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="rules.rule",
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
            },
        ),
        migrations.CreateModel(
            name="Timer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("record_id", models.BigIntegerField()),
                ("stamp", models.CharField(blank=True, max_length=40)),
                ("due_at", models.DateTimeField()),
                (
                    "company",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="timers",
                        to="rules.rule",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TimerSetup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("last_record_id", models.BigIntegerField(default=0)),
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "rule",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="timer_setup",
                        to="rules.rule",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Touch",
            fields=[
                (
                    "deal",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="crm.deal",
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Use",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("record", models.CharField(max_length=60)),
                ("event_id", models.BigIntegerField()),
                ("at", models.DateTimeField()),
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rules.rule",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consultation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("model", models.CharField(blank=True, max_length=200, verbose_name="model")),
                (
                    "prompt_version",
                    models.PositiveSmallIntegerField(default=0, verbose_name="prompt version"),
                ),
                (
                    "input_tokens",
                    models.PositiveIntegerField(default=0, verbose_name="tokens read"),
                ),
                (
                    "output_tokens",
                    models.PositiveIntegerField(default=0, verbose_name="tokens written"),
                ),
                (
                    "cost",
                    models.DecimalField(
                        decimal_places=6, max_digits=18, null=True, verbose_name="cost"
                    ),
                ),
                ("tool_calls", models.JSONField(default=list)),
                ("day", models.DateField()),
                ("calls", models.PositiveSmallIntegerField(default=0)),
                ("write", models.JSONField(null=True)),
                (
                    "attempt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consultation",
                        to="rules.attempt",
                    ),
                ),
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consultations",
                        to="rules.job",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["company", "at"], name="consultations_by_time")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("write__isnull", False)),
                        fields=("job",),
                        name="one_write_per_job",
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("sent_at__isnull", False)),
                fields=["company", "sent_at"],
                name="calls_by_time",
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("error_class", ""), _negated=True),
                fields=["company", "job"],
                name="attempts_with_an_error",
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("job", "number"), name="one_attempt"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("status", "open")), fields=["company"], name="open_reviews"
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["open", "approved"])),
                fields=("job",),
                name="one_standing_review",
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="company",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="companies.company",
            ),
        ),
        migrations.AddIndex(
            model_name="rule",
            index=models.Index(fields=["company", "trigger", "stage"], name="rules_for_an_event"),
        ),
        migrations.AddConstraint(
            model_name="rule",
            constraint=models.CheckConstraint(
                condition=models.Q(("archived_at", None), ("mode", "off"), _connector="OR"),
                name="archived_is_off",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("status", "queued")),
                fields=["company", "run_at", "id"],
                name="due_jobs",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("lease_until__isnull", False)),
                fields=["lease_until"],
                name="leased_jobs",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("incident__isnull", False)),
                fields=["incident"],
                name="jobs_of_an_incident",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("ended_at__isnull", False)),
                fields=["company", "ended_at", "rule", "status"],
                name="ended_jobs",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["deal_id", "rule"], name="jobs_of_a_deal"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["rule", "status", "run_at"], name="jobs_of_a_rule"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                fields=("event", "rule"), name="one_job_per_event_and_rule"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status", "running"),
                    models.Q(("sending", False), ("token", "")),
                    _connector="OR",
                ),
                name="only_running_jobs_are_claimed",
            ),
        ),
        migrations.AddConstraint(
            model_name="incident",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)),
                fields=("company", "cause"),
                name="one_open_incident_per_cause",
            ),
        ),
        migrations.AddConstraint(
            model_name="ruleversion",
            constraint=models.UniqueConstraint(fields=("rule", "number"), name="one_version"),
        ),
        migrations.AddIndex(
            model_name="timer",
            index=models.Index(fields=["company", "due_at"], name="due_timers"),
        ),
        migrations.AddConstraint(
            model_name="timer",
            constraint=models.UniqueConstraint(fields=("rule", "record_id"), name="one_timer"),
        ),
        migrations.AddConstraint(
            model_name="use",
            constraint=models.UniqueConstraint(
                fields=("rule", "record", "event_id"), name="uses_of_a_record"
            ),
        ),
    ]
