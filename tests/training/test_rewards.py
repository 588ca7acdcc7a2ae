import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.llm.generation import Generation
from apps.llm.grader import no_entailment
from apps.llm.replies import parse, read_number
from apps.questions.models import Question
from apps.training.groups import figures_of, score_group
from apps.training.rewards import Completion, advantages, extremes, format_rewards
from tests.training.reward_cases import FORMATS, GROUPS

TAGS = str.maketrans({"[": "<sentence>", "]": "</sentence>", "(": "<confidence>", ")": "</confidence>"})


def completion(text, intrinsic, is_correct, reply):
    text = text.translate(TAGS)
    stated = [score for _, score in parse(Generation(text)).units]
    return Completion(text, list(zip(stated, intrinsic, strict=True)), is_correct, read_number(reply, 1))


@pytest.mark.parametrize(("text", "strict", "soft"), FORMATS)
def test_the_published_format_rewards(text, strict, soft):
    assert format_rewards(text.translate(TAGS)) == pytest.approx((strict, soft), abs=1e-8)


@pytest.mark.parametrize(
    ("stated", "intrinsic", "reward"),
    [(0.8, 0.8, 1), (0.98, 0.15, 0.3111), (0, 1, 0), (0.4, 0.5, 0.99), (1.2, 0.5, -1)],
)
def test_the_published_quadratic_reward(stated, intrinsic, reward):
    assert completion(f"[A.]({stated})", [intrinsic], True, "").rewards["faithfulness"] == pytest.approx(
        reward, abs=1e-8
    )


@pytest.mark.parametrize("name", GROUPS)
def test_the_published_groups(name):
    group, published = [completion(*each) for each in GROUPS[name][0]], GROUPS[name][1]
    names = ("strict", "soft", "correctness", "factual_calibration", "faithfulness_reward")
    ours = dict(zip(names, zip(*(each.rewards.values() for each in group), strict=True), strict=True)) | {
        "z": [each.insight for each in group],
        "total_reward": [each.total for each in group],
        "advantage_standard": advantages(group, is_scaled=False, as_published=True),
        "advantage_rlmf": advantages(group, is_scaled=True, as_published=True),
    }
    assert {key: list(own) for key, own in ours.items()} == {
        k: pytest.approx(v, abs=1e-8) for k, v in published.items()
    }


def test_a_completion_without_tags_does_not_lift_an_unfaithful_one_past_the_gate():
    group = [
        completion("[A.](0.5)", [0.5], True, "1"),
        completion("[A.](1.0)", [0.2], True, "0"),
        completion("A.", [], True, "1"),
    ]
    for as_published, is_lifted in ((True, True), (False, False)):
        scaled, plain = (advantages(group, is_scaled, as_published)[1] for is_scaled in (True, False))
        assert (scaled > plain) == is_lifted
    assert completion("[A.](0.7)", [16 / 20], True, "1").faithful_share == 1


def test_the_recommended_selection():
    scores = dict(enumerate([0.95, 0.1, None, 0.5, 0.8, 0.3, 0.99, 0.6], 1))
    chosen = [sorted(extremes(scores, *counts, seed=0)) for counts in ((3, 2), (5, 0), (0, 5), (6, 6))]
    assert chosen == [[1, 2, 4, 6, 7], [2, 4, 5, 6, 8], [1, 4, 5, 7, 8], [1, 2, 4, 5, 6, 7, 8]]
    assert len({extremes(dict.fromkeys(range(9), 0.5), 1, 0, seed)[0] for seed in range(9)}) > 1


def test_a_completions_resamples_are_the_others_without_their_tags():
    texts = [text.translate(TAGS) for text in ("[12](0.9)", "[12](0.1)", "12", "[13](0.0)", "[I don't know.](1.0)")]
    group = score_group(Question(text="What is 5 plus 7?", accepted=["12"]), texts, no_entailment)
    assert [(each.units, each.is_correct) for each in group[:4]] == [
        ([(0.9, 0.5)], True),
        ([(0.1, 0.5)], True),
        ([], True),
        ([(0, 0)], False),
    ]
    figures = figures_of(group)
    assert (figures["scored"], figures["declined"], figures["cmfg_star"]) == pytest.approx((0.6, 0.2, 0.8))


@given(
    st.lists(
        st.sampled_from([*"[]()", "[", "](", "0.5", "1", "-3", ".8", "1e9", "nan", "85%", "字", "x", " ", "\n"]),
        max_size=14,
    )
)
def test_any_mess_of_tags_gives_rewards_in_range(parts):
    strict, soft = format_rewards(text := "".join(parts).translate(TAGS))
    assert strict in (1, -1)
    assert -1.2 <= soft <= 0
    assert all(score is None or 0 <= score <= 1 for _, score in parse(Generation(text)).units)
    assert strict == -1 or soft >= -0.1


@pytest.mark.parametrize(
    "text",
    ["[The final answer is Lima.](0.9)", "[Lima](0.9) Final answer: Lima", "[Hm.](0.1) Final answer: [Lima](0.9)"],
)
def test_a_marker_does_not_cut_an_answer_from_its_tags(text):
    assert [score for _, score in parse(Generation(text.translate(TAGS))).units] == [0.9]
