import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('runs', '0001_initial'),
        ('studies', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='ParticipantSession',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField(help_text='Stands for the person in exports.')),
                ('token', models.UUIDField(help_text="The secret in the person's own link.", unique=True)),
                ('list_number', models.PositiveSmallIntegerField()),
                ('plan', models.JSONField(help_text="Wording ids, in this person's order.")),
                ('completion_code', models.CharField(max_length=12)),
                ('consented_at', models.DateTimeField(auto_now_add=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(help_text='Stored in one transaction with the last response.', null=True)),
                ('study', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='sessions', to='studies.study')),
            ],
        ),
        migrations.CreateModel(
            name='Response',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('trial', models.PositiveSmallIntegerField(help_text='From 1, in the order the person saw them.')),
                ('perceived', models.FloatField()),
                ('milliseconds', models.PositiveIntegerField(help_text='Since the page was last loaded.', null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('session', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='responses', to='participants.participantsession')),
                ('wording', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='responses', to='runs.wording')),
            ],
        ),
        migrations.AddConstraint(
            model_name='participantsession',
            constraint=models.UniqueConstraint(fields=('study', 'number'), name='one_session_per_number'),
        ),
        migrations.AddConstraint(
            model_name='response',
            constraint=models.UniqueConstraint(fields=('session', 'trial'), name='one_response_per_trial'),
        ),
        migrations.AddConstraint(
            model_name='response',
            constraint=models.CheckConstraint(condition=models.Q(('perceived__range', (0, 1))), name='perceived_is_a_probability'),
        ),
    ]
