from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("rules", "0005_workflows")]

    operations = [
        migrations.CreateModel(
            name="Workflow",
            fields=[],
            options={
                "verbose_name": "workflow",
                "verbose_name_plural": "workflows",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("rules.rule",),
        ),
    ]
