from itertools import combinations

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from apps.errors import UserError
from apps.phrases import shipped
from apps.phrases.capphrase import lexicon_text
from apps.phrases.choosing import best_scales, candidates, mean_gap, usable
from apps.phrases.lexicons import default_lexicon, find_lexicon
from apps.phrases.ratings import Rating, tally
from apps.phrases.scales import SCALES, scale_gap
from benchmarks.phrases_lexicon import round_trips
from tests.factories import command, make_lexicon, table_of, take_part

ENGLISH = shipped.english()[0]
LONG = "phrase,probability,rater\nlikely,70,a\nlikely,82.5,b\nunlikely,10,a\nunlikely,30,b\n"
AUDIENCES = (
    "phrase,probability,audience\nlikely,70,Nurses\nlikely,80,nurses\nlikely,84,Nurses\n"
    "likely,40,Patients\nlikely,60,Patients\nunlikely,20,Patients\n"
)


def ratings_of(lexicon):
    return {key: (phrase.ratings, phrase.raters) for key, phrase in lexicon.phrases.every.items()}


def page(lexicon, name, project):
    return reverse(name, args=[project.pk, lexicon.pk])


@pytest.mark.parametrize(
    ("text", "mean", "sd", "quartiles"),
    [
        ("almost certain", 0.9397, 0.0579, [0.9, 0.95, 0.98]),
        ("likely", 0.7259, 0.1034, [0.67, 0.75, 0.8]),
        ("realistic possibility", 0.5697, 0.2055, [0.4, 0.6, 0.75]),
    ],
)
def test_the_shipped_lexicon_has_capphrases_figures(text, mean, sd, quartiles):
    phrase = ENGLISH.rated[text]
    assert (phrase.n, phrase.quartiles) == (5174, quartiles)
    assert (phrase.mean, phrase.sd) == pytest.approx((mean, sd), abs=5e-5)


def test_the_shipped_lexicon_is_what_the_ratings_give(reference_data):
    assert (
        lexicon_text(reference_data / "phrases/capphrase/absolute_judgements.csv") == shipped.ENGLISH_FILE.read_text()
    )


def test_the_published_round_trips(reference_data):
    found = round_trips(reference_data / "phrases/capphrase/absolute_judgements.csv")
    assert found == pytest.approx({"hedger": 7.0, "seven": 7.3, "nearest mean": 8.4, "UK yardstick": 11.6}, abs=0.07)


def test_a_column_for_each_phrase_gives_the_published_figures(db, reference_data):
    phrases = command("fit_lexicon", reference_data / "phrases/perceptions/probly.csv", "--name", "Reddit")["phrases"]
    found = {each["phrase"]: [each[name] for name in ("n", "mean", "q1", "median", "q3")] for each in phrases}
    assert len(found) == 17
    assert found["Highly Likely"] == pytest.approx([46, 0.8622, 0.8425, 0.9, 0.95], abs=5e-5)
    assert found["Almost No Chance"] == pytest.approx([46, 0.0563, 0.01, 0.02, 0.05], abs=5e-5)


@given(st.lists(st.integers(0, 1000).map(lambda n: n / 1000), min_size=2, max_size=30))
def test_a_phrases_figures_are_numpys(values):
    (phrase,) = tally((Rating("x", value) for value in values), "").by_audience[""]
    assert [phrase.mean, phrase.reading, phrase.sd] == pytest.approx([np.mean(values)] * 2 + [np.std(values, ddof=1)])
    assert phrase.quartiles == pytest.approx(np.quantile(values, [0.25, 0.5, 0.75]))
    gaps = [(np.abs(np.array(values) - p).sum() + np.abs(np.arange(101) / 100 - p).mean()) for p in (0, 0.37, 1)]
    assert phrase.gaps[[0, 37, 100]] == pytest.approx(np.array(gaps) / (len(values) + 1))


@pytest.mark.parametrize(
    "data",
    [
        "Mine\n\nTerm;Rating (0-1);Participant\nLikely;0,7;a\n LIKELY ;0,825;b\n\nunlikely;0,1;a\nunlikely;0,3;b\n",
        "likely,unlikely\n70,10\n82.5,30\n",
        "How old are you?,Years of experience,likely,unlikely\n31,2,70,10\n45,20,82.5,30\n",
        "Shoe size,How probable? [Likely],How probable? [Unlikely]\n41,70,10\n38,82.5,30\n",
        "StartDate,Q1_1,Q1_2\nStart Date,How probable? - Likely,How probable? - Unlikely\n"
        '"{""ImportId"":""startDate""}","{""ImportId"":""QID1_1""}","{""ImportId"":""QID1_2""}"\n'
        "2026-01-01,70,10\n2026-01-02,82.5,30\n",
        "ID,Timestamp,Age,Likely (%),Unlikely,Comments\n1,2026-01-01,31,70%,10%,none\n2,2026-01-02,45,82.5%,30%,Fun\n",
        "likely,unlikely\n70,10\n82.5,NA\n,30\nMean,20\n",
        "phrase,probability,count\nlikely,70,1\nlikely,82.5,1\nlikely,90,0\nunlikely,10,1\nunlikely,30,1\n",
    ],
)
def test_files_as_people_save_them_give_the_same_lexicon(project, data):
    assert ratings_of(make_lexicon(project, data)) == ratings_of(make_lexicon(project, LONG))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("phrase,probability\nlikely,70\nlikely,high\n", "row 3.*“high”"),
        ("phrase,probability\nlikely,70\nlikely,170\n", "row 3.*too high"),
        ("phrase,probability\nlikely,70\n,60\n", "row 3.*no phrase"),
        ("phrase,probability\nlikely,5\nunlikely,2\n", "looks like a rating"),
        ("phrase,mark\nlikely,70\n", "no column is named “probability”"),
        ("who,what,mark\n1,likely,70\n2,likely,60\n", "it needs columns"),
        ("likely,unlikely\n70,10\n80,dunno\n", "row 3.*“unlikely” holds “dunno”"),
        ("70,10\n80,20\n", "it needs columns"),
        ("phrase,probability,frame\nlikely,70,It is so\n", "must hold its phrase"),
    ],
)
def test_a_bad_file_names_its_cause_and_stores_nothing(project, data, cause):
    with pytest.raises(UserError, match=cause):
        make_lexicon(project, data)
    assert not project.lexicons.exists()


def test_few_raters_shrink_toward_the_parent_however_often_they_rate(project):
    phrase = make_lexicon(project, "phrase,probability,rater\n" + "likely,30,a\nlikely,50,b\n" * 10).phrases.rated[
        "likely"
    ]
    assert (phrase.n, phrase.mean) == (20, pytest.approx(0.4))
    assert phrase.reading == pytest.approx((2 * 0.4 + 5 * ENGLISH.rated["likely"].mean) / 7)


def test_one_rating_does_not_make_a_phrase_seem_exact(project):
    lexicon = make_lexicon(project, "phrase,probability\nonce,70\n" + "often,60\noften,80\n" * 20)
    assert candidates(0.7, lexicon.phrases)[0].text == "often"


def test_other_languages_never_borrow_english_numbers(project):
    french = make_lexicon(project, "phrase,probability\nprobable,40\npeu probable,15\ncertain,95\n")
    assert (french.language, french.parent, french.phrases.rated["probable"].reading) == ("unknown", None, 0.4)
    with pytest.raises(UserError, match="cannot be the parent"):
        make_lexicon(project, "phrase,probability\n很可能,80\n", parent=default_lexicon())


def test_the_chinese_list_is_unmeasured_until_its_export_is_filled_in(researcher, project):
    listed = find_lexicon(project, "chinese (unmeasured)")
    assert "unmeasured" in researcher.get(page(listed, "lexicon", project)).text
    export = researcher.get(page(listed, "lexicon-csv", project)).getvalue().decode()
    rated = make_lexicon(project, export.replace("\n很可能,,", "\n很可能,0.8,"))
    assert (listed.ratings, rated.language, rated.size, list(rated.phrases.rated)) == (0, "zh", 20, ["很可能"])


def test_audiences_side_by_side(researcher, project):
    upload = {"file": SimpleUploadedFile("r.csv", AUDIENCES.encode())}
    preview = researcher.post(reverse("lexicons", args=[project.pk]), upload).url
    columns = {name: name for name in ("phrase", "probability", "audience")}
    researcher.post(preview, {"name": "Ward", "import": "", **columns})
    nurses = find_lexicon(project, "Ward: Nurses")
    assert (nurses.parent.name, nurses.parent.parent, nurses.ratings) == ("Ward", default_lexicon(), 3)
    (row,) = table_of(researcher, page(nurses, "lexicon-compare", project), "means").values()
    welch = stats.ttest_ind([0.7, 0.8, 0.84], [0.4, 0.6], equal_var=False).confidence_interval()
    assert [float(row[f"Difference{part}"]) for part in ("", " low", " high")] == pytest.approx([0.28, *welch])
    assert make_lexicon(project, AUDIENCES, "One", audience="patients").ratings == 3


def test_a_column_can_be_ticked_off_in_the_preview(researcher, project):
    upload = {"file": SimpleUploadedFile("r.csv", b"Shoe size,likely,unlikely\n41,70,10\n38,80,30")}
    preview = researcher.post(reverse("lexicons", args=[project.pk]), upload).url
    researcher.post(preview, {"name": "Ours", "import": "", "skip": "Shoe size"})
    assert list(project.lexicons.get().phrases.every) == ["likely", "unlikely"]


def test_a_preview_reads_the_first_rows_and_the_import_all_of_them(researcher, project, monkeypatch):
    monkeypatch.setattr("apps.tables.reader.PREVIEWED_CELLS", 4)
    upload = {"file": SimpleUploadedFile("r.csv", b"phrase,probability\nlikely,70\nunlikely,10\nimprobable,5")}
    preview = researcher.post(reverse("lexicons", args=[project.pk]), upload).url
    shown = researcher.get(preview).text
    assert ("Going by the first 2 rows" in shown, "improbable" in shown) == (True, False)
    researcher.post(preview, {"name": "Ours", "import": "", "phrase": "phrase", "probability": "probability"})
    assert len(project.lexicons.get().phrases.every) == 3


def test_a_name_keeps_its_language_and_only_an_unused_lexicon_is_deleted(researcher, project):
    parent = make_lexicon(project, AUDIENCES)
    with pytest.raises(UserError, match="in another language"):
        make_lexicon(project, "wohl,kaum\n70,20")
    for lexicon, typed in [(parent, "Ours"), (find_lexicon(project, "Ours: Nurses"), "Ours")]:
        researcher.post(page(lexicon, "delete-lexicon", project), {"name": typed})
    researcher.post(
        page(find_lexicon(project, "Ours: Patients"), "delete-lexicon", project), {"name": "ours: patients"}
    )
    assert set(project.lexicons.values_list("name", flat=True)) == {"Ours", "Ours: Nurses"}


def test_a_studys_ratings_become_a_lexicon(researcher, study):
    for _ in range(2):
        take_part(study, lambda item, step: {"perceived": 0.25 if item["confidence"] == 1 else 0.5})
    researcher.post(reverse("fit-lexicon-on-studies", args=[study.project_id]))
    phrase = study.project.lexicons.get().phrases.rated["almost certain"]
    assert (phrase.mean, phrase.parent.n) == (0.25, 5174)


def test_editing_makes_a_version_and_an_export_imports_again(researcher, project):
    first = make_lexicon(project, LONG)
    edit = {"name": "Ours", "keep": 0, "frame_0": "Likely: {claim}.", "added": "no way\nLIKELY"}
    researcher.post(page(first, "edit-lexicon", project), edit)
    second = find_lexicon(project, "ours")
    assert (second.version, find_lexicon(project, "Ours@1")) == (2, first)
    assert ratings_of(second) == {"likely": (((0.7, 1), (0.825, 1)), 2), "no way": ((), 0)}
    again = make_lexicon(project, researcher.get(page(second, "lexicon-csv", project)).getvalue().decode())
    assert (ratings_of(again), again.phrases.rated["likely"].frame) == (ratings_of(second), "Likely: {claim}.")


def test_the_audit_has_the_published_shares_inside_the_uk_bands(researcher, project):
    rows = table_of(researcher, page(default_lexicon(), "lexicon-audit", project), "bands")
    found = [
        round(100 * float(rows[f"UK yardstick: {t.text}"]["Read inside the band"]), 1) for t in SCALES["UK yardstick"]
    ]
    assert found == [69.6, 73.2, 65.5, 62.2, 17.5, 28.1, 37.7, 58.3]
    assert scale_gap(SCALES["NATO"], ENGLISH) is None


@pytest.mark.parametrize(
    ("file", "scale"), [("efsa", "EFSA"), ("ipcc", "IPCC"), ("nato", "NATO"), ("us_nic", "US ICD 203")]
)
def test_the_scales_are_capphrases(reference_data, file, scale):
    lines = (reference_data / f"phrases/capphrase/yardstick_{file}.csv").read_text().lower().splitlines()[1:]
    assert [line.split(",")[:3] for line in lines] == [list(map(str, term)) for term in SCALES[scale]]


def test_overlap_is_the_share_of_ratings_in_common(researcher, project):
    lexicon = make_lexicon(project, "likely,probable\n70,71\n70,80\n80,80\n90,60\n")
    assert (
        table_of(researcher, page(lexicon, "lexicon-overlap", project), "pairs")["likely; probable"]["Overlap"] == "0.5"
    )


def test_the_designer_finds_what_trying_every_set_finds(researcher, project):
    phrases = usable(ENGLISH)
    for size, scale in zip(range(1, 5), best_scales(phrases), strict=False):
        best = min(np.min([p.gaps for p in own], 0).mean() for own in combinations(phrases, size))
        assert mean_gap(scale) == pytest.approx(best)
    researcher.post(page(default_lexicon(), "lexicon-designer", project) + "?k=4")
    assert set(project.lexicons.get().phrases.rated) == {band.phrase.key for band in scale}
