from django.db import migrations, models

from firmspace.core.migrating import KeepingIds


class Migration(migrations.Migration):
    dependencies = [("crm", "0004_imported_row")]

    operations = [
        KeepingIds(
            migrations.AddField(
                model_name="task",
                name="kind",
                field=models.CharField(
                    choices=[
                        ("todo", "To-do"),
                        ("call", "Call"),
                        ("meeting", "Meeting"),
                        ("email", "E-mail"),
                    ],
                    default="todo",
                    max_length=10,
                    verbose_name="kind",
                ),
            )
        ),
    ]
