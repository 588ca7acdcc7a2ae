import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('projects', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Result',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(help_text='A hash of what was asked for.', max_length=64)),
                ('version', models.CharField(help_text='A hash of the rows that gave the value.', max_length=64)),
                ('code', models.CharField(help_text='A hash of the code that gave it.', max_length=64)),
                ('value', models.BinaryField()),
                ('request', models.JSONField(default=dict, help_text='What the job is to compute.')),
                ('updated_at', models.DateTimeField(auto_now=True, db_index=True)),
                ('job', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, to='projects.job')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='results', to='projects.project')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('project', 'key'), name='one_result_per_key')],
            },
        ),
    ]
