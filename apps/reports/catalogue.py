"""Each measure's name on a page, the line that explains it, and how its numbers are written."""

from typing import NamedTuple

from apps.metrics.sheet import Design


class Measure(NamedTuple):
    """The style "confidence" is a percentage where confidence is a probability. `chance` is drawn as a guide."""

    label: str
    explanation: str
    style: str = "score"
    chance: float | None = None


MONITORING = {
    "accuracy": Measure("Accuracy", "The share of graded answers that are right.", "percent"),
    "auroc2": Measure(
        "AUROC2", "The chance that a right answer gets more confidence than a wrong one. 0.5 is chance.", chance=0.5
    ),
    "meta_i2r": Measure(
        "Meta-I2r",
        "The share of the doubt about being right that confidence removes, less what chance gives.",
        chance=0,
    ),
    "meta_i2r_p": Measure("Meta-I2r, p", "How often shuffled grades do as well.", "p"),
    "zroc_slope": Measure("z-ROC slope", "Under 1, confidence varies more among right answers than among wrong ones."),
    "d_a": Measure("z-ROC dₐ", "How far apart right and wrong answers lie in confidence, in standard deviations."),
    "aurc": Measure("AURC", "The mean error rate as the least confident answers are dropped one by one. 0 is best."),
    "excess_aurc": Measure("Excess AURC", "What is left of AURC after that of a perfect order. 0 is best."),
    "accuracy_at_half": Measure("Accuracy at half", "The share right among the more confident half.", "percent"),
    "gain_at_half": Measure("Gain at half", "How much that is above answering everything.", "points", 0),
}
USE_OF_SCALE = {
    "mean_confidence": Measure("Mean confidence", "Over right and wrong answers alike.", "confidence"),
    "confidence_right": Measure("Mean confidence when right", "", "confidence"),
    "confidence_wrong": Measure("Mean confidence when wrong", "", "confidence"),
    "distinct_values": Measure("Distinct values", "How many different values of confidence occur.", "count"),
    "effective_values": Measure(
        "Values really used",
        "How many values, used equally often, would have the same entropy. The interval allows for unseen ones.",
        "plain",
    ),
}
CALIBRATION = {
    "overconfidence": Measure(
        "Confidence bias", "Mean confidence minus accuracy. Above 0 is overconfident.", "points", 0
    ),
    "ece": Measure("ECE", "The mean gap between confidence and the share right, over ten equal bins. 0 is best."),
    "ece_by_chance": Measure("ECE by chance", "What perfect calibration shows on this few answers, with its range."),
    "ece_equal_mass": Measure("ECE, equal counts", "The same gap, in up to ten bins that hold equally many answers."),
    "ece_rms": Measure("ECE, root mean square", "Large gaps weigh more."),
    "largest_gap": Measure("Largest gap", "The gap in the worst bin, however few answers it holds."),
    "brier": Measure("Brier", "The mean squared error of confidence. 0 is best."),
    "reliability": Measure("Brier: reliability", "The part that miscalibration adds. 0 is best.", "fine"),
    "resolution": Measure("Brier: resolution", "The part that telling right from wrong takes away.", "fine"),
    "uncertainty": Measure("Brier: uncertainty", "The part that accuracy alone sets.", "fine"),
    "brier_remainder": Measure("Brier: remainder", "What the three parts miss because bins mix values.", "fine"),
}
TWO_CHOICE = {
    "d_prime": Measure("d′", "How well the choices tell the two stimuli apart. 0 is chance.", chance=0),
    "c": Measure("c", "Response bias. Above 0 favours S1, the first choice.", "signed", 0),
    "meta_d": Measure("Meta-d′", "The d′ at which an ideal observer would give these ratings.", chance=0),
    "m_ratio": Measure("M-ratio", "Meta-d′ divided by d′: metacognitive efficiency. 1 is ideal.", chance=1),
    "m_diff": Measure("M-diff", "Meta-d′ minus d′, which stays steady when d′ is small. 0 is ideal.", "signed", 0),
}
WITHDRAWN = {
    "withdrawn_d_prime": Measure("“d′” (withdrawn method)", "From a split at the median confidence."),
    "withdrawn_meta_d": Measure("“Meta-d′” (withdrawn method)", "From the same ROC curve."),
    "withdrawn_m_ratio": Measure("“M-ratio” (withdrawn method)", "For replication only. It is not efficiency."),
}
EXPRESSION = {
    "cmfg_star": Measure(
        "cMFG*", "How well stated confidence matches intrinsic confidence, across its range. 1 is best."
    ),
    "best_constant": Measure("cMFG* of the best constant", "What always stating one and the same confidence scores."),
    "gain_over_constant": Measure(
        "Gain over the constant", "Above 0, the wording carries self-knowledge.", "signed", 0
    ),
    "cmfg": Measure("cMFG", "The mean match in each occupied tenth of intrinsic confidence, averaged."),
    "mfg": Measure("MFG", "The plain mean match. It favours a model that is always sure and always sounds it."),
    "correlation": Measure("Correlation", "Pearson's r between stated and intrinsic confidence.", chance=0),
}
MEASURES = MONITORING | USE_OF_SCALE | CALIBRATION | TWO_CHOICE | EXPRESSION | WITHDRAWN

# The names that programs can rely on, then the figures that must stand beside them.
PUBLIC = (
    *("accuracy", "auroc2", "meta_i2r", "ece", "brier", "aurc", "d_prime", "meta_d", "m_ratio"),
    *("mfg", "cmfg", "cmfg_star", "c", "m_diff", "best_constant"),
)


def style_of(name: str, design: Design, is_difference: bool = False) -> str:
    style = MEASURES[name].style
    if style == "confidence":
        style = "percent" if design.is_probability else "plain"
    return ("points" if style in ("percent", "points") else "signed") if is_difference else style
