from django.db import migrations

import firmspace.core.columns
from firmspace.core.migrating import KeepingIds


class Migration(migrations.Migration):
    dependencies = [
        ("crm", "0001_initial"),
    ]

    operations = [
        KeepingIds(
            migrations.AlterField(
                model_name="deal",
                name="amount",
                field=firmspace.core.columns.MoneyField(
                    blank=True, decimal_places=3, max_digits=15, null=True, verbose_name="amount"
                ),
            )
        ),
    ]
