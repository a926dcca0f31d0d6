from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("companies", "0002_sent_forms"),
        ("crm", "0002_money"),
        ("mail", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="mailrequest",
            name="job_id",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddIndex(
            model_name="mailrequest",
            index=models.Index(
                condition=models.Q(("job_id__isnull", False)),
                fields=["job_id"],
                name="mail_of_a_job",
            ),
        ),
    ]
