from django.db import migrations, models

from firmspace.core.migrating import KeepingIds


class Migration(migrations.Migration):
    dependencies = [
        ("events", "0001_initial"),
    ]

    operations = [
        KeepingIds(
            migrations.AddField(
                model_name="change",
                name="announced",
                field=models.BooleanField(null=True),
            )
        ),
    ]
