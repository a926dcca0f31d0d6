from decimal import Decimal

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import firmspace.core.columns
from firmspace.core.migrating import KeepingIds


class Migration(migrations.Migration):
    dependencies = [
        ("billing", "0001_initial"),
    ]

    operations = [
        KeepingIds(
            migrations.AddField(
                model_name="billingdetails",
                name="invoice_note",
                field=models.TextField(
                    blank=True,
                    help_text="For each new invoice that has none of its own.",
                    max_length=20000,
                    verbose_name="closing text of invoices",
                ),
            )
        ),
        migrations.AddField(
            model_name="document",
            name="source",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="invoices",
                to="billing.document",
            ),
        ),
        KeepingIds(
            migrations.AlterField(
                model_name="document",
                name="paid",
                field=firmspace.core.columns.MoneyField(
                    decimal_places=3, default=Decimal("0.00"), max_digits=15, verbose_name="paid"
                ),
            )
        ),
        KeepingIds(
            migrations.AlterField(
                model_name="document",
                name="total",
                field=firmspace.core.columns.MoneyField(
                    decimal_places=3, default=Decimal("0.00"), max_digits=15, verbose_name="total"
                ),
            )
        ),
        KeepingIds(
            migrations.AlterField(
                model_name="payment",
                name="amount",
                field=firmspace.core.columns.MoneyField(
                    decimal_places=3,
                    max_digits=15,
                    validators=[
                        django.core.validators.MinValueValidator(
                            Decimal("0.001"), "Enter an amount above 0."
                        )
                    ],
                    verbose_name="amount",
                ),
            )
        ),
    ]
