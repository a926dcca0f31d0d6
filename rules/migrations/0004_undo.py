from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("companies", "0002_sent_forms"),
        ("rules", "0003_arrival"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name="intervention",
            name="kind",
            field=models.CharField(
                choices=[
                    ("run_now", "Started early"),
                    ("postpone", "Postponed"),
                    ("cancel", "Cancelled"),
                    ("retry", "Tried again"),
                    ("mark_done", "Marked as done"),
                    ("discard", "Discarded"),
                    ("reassign", "Handed over"),
                    ("undo", "Undone"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="intervention",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "undo")), fields=("job",), name="one_undo"
            ),
        ),
    ]
