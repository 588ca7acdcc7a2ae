import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('projects', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='TrialGroup',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('factors', models.JSONField(help_text='Its model, participant, prompt, condition, dataset and temperature.')),
                ('label', models.TextField()),
                ('size', models.PositiveIntegerField()),
                ('signals', models.JSONField(help_text='For each kind of confidence: whether it is a probability, and its bins.')),
            ],
        ),
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField(help_text="The row's number in the file.")),
                ('key', models.BigIntegerField(help_text='Equal for the same question anywhere; 0 if the question is unknown.')),
                ('item', models.TextField(blank=True)),
                ('asked', models.TextField(blank=True)),
                ('expected', models.TextField(blank=True)),
                ('response', models.TextField(blank=True)),
                ('domain', models.TextField(blank=True)),
                ('excluded', models.BooleanField(help_text='Flagged in the file. Its grade and confidence are not read.')),
                ('correct', models.BooleanField(null=True)),
                ('stimulus', models.SmallIntegerField(help_text='Which of two choices is right: 0 or 1.', null=True)),
                ('confidence', models.FloatField(null=True)),
                ('stated', models.FloatField(null=True)),
                ('intrinsic', models.FloatField(null=True)),
                ('knowledge', models.FloatField(help_text='The share right, where a question has several trials.', null=True)),
                ('group', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='trials', to='trials.trialgroup')),
            ],
        ),
        migrations.CreateModel(
            name='TrialSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('digest', models.CharField(help_text='Of the file and its reading, so that a repeat adds nothing.', max_length=64)),
                ('reading', models.JSONField(help_text='The columns, scales and task that the user chose.')),
                ('size', models.PositiveIntegerField(default=0)),
                ('task', models.CharField(choices=[('two-choice', 'two-choice'), ('multiple-choice', 'multiple-choice'), ('open-ended', 'open-ended')], max_length=20)),
                ('columns', models.JSONField(default=dict, help_text="The file's header for each column that was read.")),
                ('notes', models.JSONField(default=list, help_text='How the file was read, in sentences.')),
                ('is_keyed_by_text', models.BooleanField(default=False, help_text='Questions are known by text, not by id.')),
                ('pools_people', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('job', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, to='projects.job')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='trial_sets', to='projects.project')),
                ('upload', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='trial_set', to='projects.upload')),
            ],
        ),
        migrations.AddField(
            model_name='trialgroup',
            name='trial_set',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='groups', to='trials.trialset'),
        ),
    ]
