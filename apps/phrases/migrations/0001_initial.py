from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Lexicon',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('version', models.PositiveIntegerField()),
                ('language', models.CharField(max_length=20)),
                ('source', models.TextField()),
                ('counts', models.JSONField(help_text='For each phrase, how many readers gave 0, 1, … 100 percent.')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('name', 'version'), name='one_lexicon_per_version')],
            },
        ),
    ]
