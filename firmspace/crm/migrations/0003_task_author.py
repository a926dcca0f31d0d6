import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def name_authors(apps, _editor):
    """Of the tasks whose creation the history still holds."""
    creations = apps.get_model("events.Change")._base_manager.filter(
        record_type="task",
        record_id=models.OuterRef("pk"),
        kind="created",
        user_id__in=apps.get_model(settings.AUTH_USER_MODEL)._base_manager.values("pk"),
    )
    tasks = apps.get_model("crm.Task")._base_manager.filter(job_id=None)
    tasks.update(author=models.Subquery(creations.values("user_id")[:1]))


class Migration(migrations.Migration):
    dependencies = [
        ("crm", "0002_money"),
        ("events", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="task",
            name="author",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
                verbose_name="author",
            ),
        ),
        migrations.RunPython(name_authors, migrations.RunPython.noop),
    ]
