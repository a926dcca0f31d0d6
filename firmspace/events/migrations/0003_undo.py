from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("companies", "0002_sent_forms"),
        ("events", "0002_announced"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="change",
            index=models.Index(
                condition=models.Q(("job_id__isnull", False)),
                fields=["job_id"],
                name="changes_of_a_job",
            ),
        ),
    ]
