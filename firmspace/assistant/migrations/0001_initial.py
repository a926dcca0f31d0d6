import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("companies", "0001_initial"),
        ("outbound", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Provider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "secret_version",
                    models.PositiveIntegerField(
                        default=1, editable=False, verbose_name="version of the secrets"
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
                    models.OneToOneField(
                        blank=True,
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)s",
                        to="outbound.dependency",
                    ),
                ),
            ],
            options={
                "verbose_name": "AI provider",
                "verbose_name_plural": "AI provider",
                "constraints": [models.UniqueConstraint(fields=("company",), name="one_provider")],
            },
        ),
        migrations.CreateModel(
            name="QuotaDay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("used", models.PositiveIntegerField(default=0)),
                ("by_rules", models.PositiveIntegerField(default=0)),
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
                "constraints": [
                    models.UniqueConstraint(fields=("company", "day"), name="one_quota_a_day")
                ],
            },
        ),
        migrations.CreateModel(
            name="Turn",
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
                ("key", models.UUIDField()),
                ("question", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("asked", "Asked"),
                            ("answered", "Answered"),
                            ("proposed", "Proposed"),
                            ("done", "Done"),
                            ("declined", "Declined"),
                            ("failed", "Failed"),
                        ],
                        default="asked",
                        max_length=10,
                    ),
                ),
                ("answer", models.TextField(blank=True)),
                ("write", models.JSONField(null=True)),
                ("draft", models.JSONField(null=True)),
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="companies.company",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("company", "user", "key"), name="each_question_once"
                    )
                ],
            },
        ),
    ]
