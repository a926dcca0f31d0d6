from django.db import migrations, models

from firmspace.core.migrating import KeepingIds


class Migration(migrations.Migration):
    dependencies = [
        ("companies", "0003_restored_to"),
    ]

    operations = [
        KeepingIds(
            migrations.AddField(
                model_name="company",
                name="is_new",
                field=models.BooleanField(default=False, editable=False),
            )
        ),
    ]
