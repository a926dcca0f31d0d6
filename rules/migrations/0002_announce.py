from django.db import migrations, models

from firmspace.core.migrating import KeepingIds


class Migration(migrations.Migration):
    dependencies = [
        ("rules", "0001_initial"),
    ]

    operations = [
        KeepingIds(
            migrations.AddField(
                model_name="rule",
                name="announce",
                field=models.BooleanField(
                    default=False,
                    help_text="Its changes then set off rules as a person's do, up to three in a row.",
                    verbose_name="other rules hear what it changes",
                ),
            )
        ),
    ]
