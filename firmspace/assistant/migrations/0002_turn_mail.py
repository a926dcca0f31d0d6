from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="turn",
            name="mail_event_id",
            field=models.BigIntegerField(null=True),
        ),
    ]
