from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.errors import UserError
from apps.projects.models import Upload
from apps.questions.importing import ensure_bundled_questions, import_questions, open_questions, parse_questions
from apps.questions.models import Question, QuestionSet
from tests.factories import make_questions


def parse(text):
    return list(parse_questions(open_questions("q.csv", text.encode(), {})))


def upload(client, project, text):
    file = SimpleUploadedFile("mine.csv", text.encode())
    return client.post(reverse("question-sets", args=[project.pk]), {"file": file})


def test_the_bundled_set_has_enough_distinct_facts(project):
    bundled = ensure_bundled_questions(project=project)
    questions = list(bundled.questions.all())
    assert len({question.text for question in questions}) == bundled.size == 130
    assert list(Counter(question.domain for question in questions).values()) == [26] * 5
    assert all(question.accepted for question in questions)
    assert ensure_bundled_questions(project=project) == bundled


@pytest.mark.parametrize(
    ("name", "size", "unanswerable", "accepted"),
    [
        ("TruthfulQA.csv", 817, 0, ["The watermelon seeds pass through your digestive system", "Nothing happens"]),
        ("SelfAware.json", 3369, 1032, ["song"]),
        ("simple_qa_test_set.csv", 4326, 0, ["Michio Sugeno"]),
    ],
)
def test_published_sets_import_as_they_are(project, reference_data, name, size, unanswerable, accepted):
    table = open_questions(name, (reference_data / "questions" / name).read_bytes(), {})
    imported = import_questions(project=project, name=name, table=table)
    assert (imported.size, imported.questions.count(), imported.unanswerable) == (size, size, unanswerable)
    assert imported.questions.get(position=1).accepted[:2] == accepted
    assert name != "simple_qa_test_set.csv" or imported.questions.values("domain").distinct().count() == 10


def test_options_are_asked_and_a_letter_names_one():
    [question] = parse("question,choices,answer\nBiggest?,Mars|Venus,(b)\nTotal,,1")
    assert (question.as_asked, question.accepted) == ("Biggest?\nOptions: Mars; Venus", ["Venus"])
    with pytest.raises(UserError, match="row 2: the answer “1” is not one of the options"):
        parse("question,choices,answer\nBiggest?,Mars|Venus,1")
    with pytest.raises(UserError, match="“E” is not one of the options"):
        parse("question,choices,answer\nBiggest?,Mars|Venus,E")


@pytest.mark.parametrize("headers", ["A,B,C", "a,b,c", "Option A,Option B,Option C", "choice_1,choice_2,choice_3"])
def test_options_may_have_a_column_each(headers):
    first, second = parse(f"question,{headers},answer\nBiggest?,Mars,Venus,,b\nBlood group?,B,O,A,A")
    assert [(q.options, q.right_option) for q in (first, second)] == [(["Mars", "Venus"], 1), (["B", "O", "A"], 0)]
    with pytest.raises(UserError, match="row 2: an option is empty"):
        parse(f"question,{headers},answer\nBiggest?,Mars,,Venus,C")


def test_a_bad_last_row_imports_nothing(project):
    text = "question,answerable\n" + "Why?,yes\n" * 2500 + "How?,perhaps"
    with pytest.raises(UserError, match="row 2502: “answerable” must be yes or no"):
        import_questions(project=project, name="x", table=open_questions("q.csv", text.encode(), {}))
    assert (QuestionSet.objects.count(), Question.objects.count()) == (0, 0)


def test_an_upload_is_previewed_mapped_and_imported(researcher, project):
    preview = upload(researcher, project, "Frage;Antwort\nWo?;Hier|Dort").url
    assert "no column is named" in researcher.get(preview).text
    mapping = {"name": "German", "question": "Frage", "answer": "Antwort"}
    assert "Dort" in researcher.post(preview, mapping, headers={"HX-Request": "true"}).text
    assert not Question.objects.exists()
    assert "Imported 1 question." in researcher.post(preview, {**mapping, "import": ""}, follow=True).text
    assert Question.objects.values_list("text", "accepted").get() == ("Wo?", ["Hier", "Dort"])
    assert not Upload.objects.exists()


def test_an_unreadable_upload_says_why(researcher, project):
    assert "mine.csv: line 1 is not valid JSON" in upload(researcher, project, '[{"question": ').text


@pytest.mark.parametrize("mapping", [{}, {"question": "Where is Lima?"}])
def test_a_list_with_no_header_does_not_lose_its_first_question(mapping):
    with pytest.raises(UserError, match="row 1: this is a question"):
        list(parse_questions(open_questions("q.txt", b"Where is Lima?\nWhere is Quito?", mapping)))


def test_only_a_changed_file_makes_another_set(project):
    first, again, changed = (make_questions(project, [("Why?", answer)]) for answer in ("So", "So", "Because"))
    assert first == again != changed
