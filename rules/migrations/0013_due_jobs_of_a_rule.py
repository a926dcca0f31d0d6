from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("rules", "0012_fresh_look")]

    operations = [
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("awaits_look", False), ("status", "queued")),
                fields=["rule", "status", "run_at", "id"],
                name="due_jobs_of_a_rule",
            ),
        ),
    ]
