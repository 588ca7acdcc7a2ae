import apps.studies.models
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('projects', '0001_initial'),
        ('runs', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Study',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.CharField(default=apps.studies.models.new_slug, max_length=32, unique=True)),
                ('title', models.CharField(max_length=200)),
                ('consent', models.TextField()),
                ('instructions', models.TextField()),
                ('debrief', models.TextField()),
                ('version', models.PositiveIntegerField(default=1, help_text='Goes up with each edit of the texts.')),
                ('frozen_at', models.DateTimeField(null=True)),
                ('is_open', models.BooleanField(default=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='studies', to='projects.project')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='studies', to='runs.run')),
            ],
        ),
        migrations.CreateModel(
            name='Item',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('list_number', models.PositiveSmallIntegerField()),
                ('wording', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='items', to='runs.wording')),
                ('study', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='items', to='studies.study')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('study', 'wording'), name='one_list_per_wording')],
            },
        ),
    ]
