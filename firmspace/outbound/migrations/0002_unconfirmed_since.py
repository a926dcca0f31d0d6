from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("outbound", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="dependency",
            name="unconfirmed_since",
            field=models.DateTimeField(null=True),
        ),
    ]
