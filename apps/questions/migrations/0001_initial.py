import django.db.models.deletion
import uuid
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
                ('unanswerable', models.PositiveIntegerField(default=0)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='question_sets', to='projects.project')),
            ],
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('filename', models.CharField(max_length=255)),
                ('data', models.BinaryField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uploads', to='projects.project')),
            ],
        ),
        migrations.CreateModel(
            name='Question',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField(help_text='From 1, in the order of the file.')),
                ('text', models.TextField()),
                ('accepted', models.JSONField(default=list)),
                ('incorrect', models.JSONField(default=list, help_text='Known wrong answers, which help the grader.')),
                ('options', models.JSONField(default=list)),
                ('domain', models.TextField(blank=True)),
                ('answerable', models.BooleanField(default=True)),
                ('question_set', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='questions', to='questions.questionset')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('question_set', 'position'), name='one_question_per_place')],
            },
        ),
    ]
