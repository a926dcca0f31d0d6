import django.db.models.deletion
from django.db import migrations, models

from firmspace.core.migrating import KeepingIds


class Migration(migrations.Migration):
    dependencies = [
        ("companies", "0003_restored_to"),
        ("events", "0003_undo"),
        ("outbound", "0002_unconfirmed_since"),
        ("rules", "0004_undo"),
    ]

    operations = [
        migrations.CreateModel(
            name="Signal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("deal_id", models.BigIntegerField(null=True)),
                ("contact_id", models.BigIntegerField(null=True)),
                ("is_new", models.BooleanField(default=True)),
            ],
        ),
        KeepingIds(
            migrations.AddField(
                model_name="rule",
                name="step_key",
                field=models.CharField(blank=True, editable=False, max_length=40),
            )
        ),
        migrations.AddField(
            model_name="rule",
            name="workflow",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="step_rows",
                to="rules.rule",
            ),
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField(verbose_name="version")),
                ("deal_id", models.BigIntegerField(null=True)),
                ("contact_id", models.BigIntegerField(null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Under way"),
                            ("blocked", "Needs a person"),
                            ("finished", "Finished"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                        ],
                        default="running",
                        max_length=10,
                        verbose_name="status",
                    ),
                ),
                ("code", models.CharField(blank=True, max_length=50, verbose_name="code")),
                ("reason", models.CharField(blank=True, max_length=300, verbose_name="reason")),
                ("ended_at", models.DateTimeField(null=True, verbose_name="ended")),
                ("ahead", models.JSONField(default=list)),
                ("outputs", models.JSONField(default=dict)),
                ("listens_since", models.DateTimeField()),
                ("moved_to", models.BigIntegerField(null=True)),
                ("has_acted", models.BooleanField(default=False)),
                ("has_failed", models.BooleanField(default=False)),
                ("has_shadowed", models.BooleanField(default=False)),
                ("outlives_occasion", models.BooleanField(default=False)),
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
                    "event",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="runs",
                        to="events.event",
                    ),
                ),
                (
                    "step",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rules.rule",
                    ),
                ),
                (
                    "workflow",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="rules.rule",
                        verbose_name="workflow",
                    ),
                ),
            ],
            options={
                "verbose_name": "run",
                "verbose_name_plural": "runs",
            },
        ),
        migrations.AddField(
            model_name="job",
            name="run",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="jobs",
                to="rules.run",
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("run__isnull", False)),
                fields=("run", "rule"),
                name="each_step_once",
            ),
        ),
        migrations.AddField(
            model_name="signal",
            name="company",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="companies.company",
            ),
        ),
        migrations.AddField(
            model_name="signal",
            name="event",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="signals",
                to="events.event",
            ),
        ),
        migrations.AddField(
            model_name="signal",
            name="step",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="rules.rule",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workflow", "ended_at"], name="runs_of_a_workflow"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["deal_id"], name="runs_of_a_deal"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["contact_id"], name="runs_of_a_contact"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                fields=("event", "workflow"), name="one_run_per_event"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("ended_at", None), ("status__in", ["running", "blocked"])),
                    models.Q(
                        ("ended_at__isnull", False),
                        ("status__in", ["finished", "stopped", "failed"]),
                    ),
                    _connector="OR",
                ),
                name="only_open_runs_have_no_end",
            ),
        ),
        migrations.AddIndex(
            model_name="signal",
            index=models.Index(fields=["deal_id", "step"], name="signals_of_a_deal"),
        ),
        migrations.AddIndex(
            model_name="signal",
            index=models.Index(fields=["contact_id", "step"], name="signals_of_a_contact"),
        ),
        migrations.AddIndex(
            model_name="signal",
            index=models.Index(
                condition=models.Q(("is_new", True)), fields=["company"], name="new_signals"
            ),
        ),
    ]
