import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('projects', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='QuestionSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('size', models.PositiveIntegerField(default=0)),
                ('digest', models.CharField(help_text='Of the questions, so that a repeated import adds nothing.', max_length=64)),
                ('task', models.CharField(choices=[('two-choice', 'two-choice'), ('multiple-choice', 'multiple-choice'), ('open-ended', 'open-ended')], max_length=20)),
                ('unanswerable', models.PositiveIntegerField(default=0)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='question_sets', to='projects.project')),
            ],
        ),
        migrations.CreateModel(
            name='Question',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField(help_text='From 1, in the order of the file.')),
                ('key', models.BigIntegerField(help_text='Equal for the same question anywhere, which pairs runs.')),
                ('text', models.TextField()),
                ('accepted', models.JSONField(default=list)),
                ('incorrect', models.JSONField(default=list, help_text='Known wrong answers, which help the grader.')),
                ('options', models.JSONField(default=list)),
                ('right_option', models.SmallIntegerField(help_text='Its place, from 0, if exactly one is right.', null=True)),
                ('domain', models.TextField(blank=True)),
                ('answerable', models.BooleanField(default=True)),
                ('question_set', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='questions', to='questions.questionset')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('question_set', 'position'), name='one_question_per_place')],
            },
        ),
    ]
