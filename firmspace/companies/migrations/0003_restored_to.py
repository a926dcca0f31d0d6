from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("companies", "0002_sent_forms"),
    ]

    operations = [
        migrations.AddField(
            model_name="company",
            name="restored_to",
            field=models.DateTimeField(
                editable=False, null=True, verbose_name="time of the restored backup"
            ),
        ),
    ]
