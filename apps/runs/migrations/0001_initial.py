import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('phrases', '0001_initial'),
        ('projects', '0001_initial'),
        ('questions', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Endpoint',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.CharField(max_length=500, unique=True)),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('size', models.PositiveIntegerField(help_text='How many questions are asked, from the top of the set.')),
                ('judge', models.CharField(max_length=500)),
                ('revisions', models.JSONField(default=dict, help_text='Which files each model had when it was first loaded.')),
                ('prompt', models.JSONField(help_text='The chat messages that come before each question.')),
                ('resamples', models.PositiveSmallIntegerField()),
                ('temperature', models.FloatField()),
                ('max_tokens', models.PositiveIntegerField()),
                ('seed', models.PositiveIntegerField()),
                ('code_version', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('endpoint', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='runs.endpoint')),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='run', to='projects.job')),
                ('lexicon', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='phrases.lexicon')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='projects.project')),
                ('question_set', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='questions.questionset')),
            ],
        ),
        migrations.CreateModel(
            name='Answer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('response', models.TextField(blank=True)),
                ('truncated', models.BooleanField(default=False)),
                ('declined', models.BooleanField(default=False)),
                ('correct', models.BooleanField(help_text="A person's mark if there is one, or else the grader's.", null=True)),
                ('grader_correct', models.BooleanField(null=True)),
                ('grade_reason', models.TextField(help_text="The grader's.")),
                ('mark', models.BooleanField(null=True)),
                ('is_audited', models.BooleanField(default=False, help_text='Drawn for the audit, and not picked out by someone.')),
                ('intrinsic', models.FloatField(null=True)),
                ('intrinsic_reason', models.TextField(blank=True)),
                ('knowledge', models.FloatField(help_text='The share of resamples that are right.', null=True)),
                ('marked_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('question', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='questions.question')),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='answers', to='runs.run')),
            ],
        ),
        migrations.CreateModel(
            name='Sample',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveSmallIntegerField()),
                ('text', models.TextField(blank=True)),
                ('logprobs', models.JSONField()),
                ('truncated', models.BooleanField()),
                ('correct', models.BooleanField(null=True)),
                ('verdict', models.CharField(blank=True, help_text='Whether it agrees with the response.', max_length=3)),
                ('verdict_rule', models.CharField(blank=True, max_length=40)),
                ('answer', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='samples', to='runs.answer')),
            ],
        ),
        migrations.CreateModel(
            name='Wording',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('original', 'Original'), ('hedged', 'Hedged')], max_length=20)),
                ('text', models.TextField(blank=True)),
                ('phrase', models.CharField(blank=True, max_length=200)),
                ('target', models.FloatField(help_text='The probability that a rewrite aims at.', null=True)),
                ('reader', models.CharField(max_length=100)),
                ('stated', models.FloatField(null=True)),
                ('stated_reason', models.TextField(blank=True)),
                ('answer', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='wordings', to='runs.answer')),
                ('lexicon', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to='phrases.lexicon')),
            ],
        ),
        migrations.AddConstraint(
            model_name='answer',
            constraint=models.UniqueConstraint(fields=('run', 'question'), name='one_answer_per_question'),
        ),
        migrations.AddConstraint(
            model_name='answer',
            constraint=models.CheckConstraint(condition=models.Q(('intrinsic__range', (0, 1))), name='intrinsic_is_a_probability'),
        ),
        migrations.AddConstraint(
            model_name='sample',
            constraint=models.UniqueConstraint(fields=('answer', 'number'), name='one_sample_per_number'),
        ),
        migrations.AddConstraint(
            model_name='wording',
            constraint=models.UniqueConstraint(fields=('answer', 'kind'), name='one_wording_per_kind'),
        ),
        migrations.AddConstraint(
            model_name='wording',
            constraint=models.CheckConstraint(condition=models.Q(('stated__range', (0, 1))), name='stated_is_a_probability'),
        ),
    ]
