"""A design in words, to be pre-registered, and the mixed model that matches it."""

from itertools import pairwise

from apps.projects.formatting import counted
from apps.studies.design import Design, questions_in
from apps.studies.models import Study
from apps.studies.studies import AMENDABLE


def formula(design: Design) -> str:
    """Crossed random intercepts, with slopes for whatever varies within each (Barr et al. 2013)."""
    if not (main := design.contrast):
        return ""
    varied = [factor for factor in design.varied if factor.name != "pair"]
    fixed, within = (" * ".join(f.name for f in varied if not (f.is_between and own)) for own in (False, True))
    terms = (
        f"{fixed or 1} + ({f'1 + {within}' if within else 1} | participant) + ({f'1 + {fixed}' if fixed else 1} | item)"
    )
    # A tie is half a win, which a binomial model cannot take.
    is_logistic = design.measures[main.measure].is_binary and main.measure != "win"
    call, family = ("glmer", ", family = binomial") if is_logistic else ("lmer", "")
    null = design.measures[main.measure].null
    outcome = f"I({main.measure} - {null})" if null and not is_logistic else main.measure
    return f'lme4::{call}({outcome} ~ {terms}, data = subset(d, role == "trial" & analysed == 1){family})'


def summary_of(design: Design) -> dict[str, str]:
    settings, within = design.settings, len(design.combinations(is_between=False))
    factors = [
        f"{f.name} ({'; '.join(f.levels)}{', in percent' * (f.name == 'accuracy')}), "
        f"{'between' if f.is_between else 'within'} participants"
        for f in design.varied
    ]
    fixed = [f"{factor.name}: {factor.levels[0]}" for factor in design.factors if len(factor.levels) == 1]
    fixed += [f"{name}: {settings[name]}" for name in ("task", "adviser") if name in settings]
    rules = ["those who do not finish, or who finish after their cell has filled"]
    if settings["checks"] > settings["most_failed"]:
        rules.append(
            f"those who fail more than {settings['most_failed']} of {counted(settings['checks'], 'attention check')}"
        )
    rules += [f"those whose median time for a trial is under {settings['fastest']:,} ms"] * bool(settings["fastest"])
    rules += ["those who fail the comprehension check twice"] * bool(settings["comprehension"])
    return {
        "Design": f"{design.label}. {design.about}",
        "Factors": ". ".join([*(text[0].upper() + text[1:] for text in factors or ["none"]), ""]).strip()
        + f" Held constant: {'; '.join(fixed)}." * bool(fixed),
        "Items": f"{counted(len(design.blocks) * design.size, 'item')} in {counted(len(design.blocks), 'block')} of "
        f"{design.size}. Each person meets one block in an order of their own"
        + f", after {counted(settings['practice'], 'practice item')}" * bool(settings["practice"])
        + f". It takes about {design.minutes} minutes.",
        "Assignment": f"At consent, to the emptiest of {len(design.cells):,} cells. " * (len(design.cells) > 1)
        + f"Items rotate through {within} conditions in a Latin square. " * (within > 1)
        + f"A place is freed after {settings['held_minutes']} idle minutes, or by an exclusion.",
        "Sample": f"Recruiting stops at {counted(settings['quota'], 'participant')} who finish and are not excluded.",
        "Exclusions": f"Left out of the analysis are {'; '.join(rules)}.",
        "Main contrast": f"{design.describe(design.contrast)}. It is called an effect if its 95% interval, from a "
        "jackknife over both participants and items, excludes zero."
        if design.contrast
        else "None: the study is descriptive.",
        "Questionnaire": " ".join(each.text for each in questions_in(settings["questionnaire"])) or "None.",
    }


def cautions(design: Design) -> list[str]:
    found, settings = [], design.settings
    square = len(design.cells) // len(design.blocks)
    if settings["quota"] % square:
        found.append(f"Conditions come out even only with a multiple of {square} participants.")
    if unused := len(design.pool) - len(design.blocks) * design.size:
        found.append(f"{counted(unused, 'item')} of the pool will not be shown, as they do not fill a block.")
    if settings["checks"] and not settings["most_failed"] and design.minutes >= 5:
        found.append("In a study of five minutes or more, Prolific allows a rejection only after two failed checks.")
    return found


def amendments(study: Study) -> list[str]:
    if not study.launched:
        return []
    versions = list(study.versions.filter(number__gte=study.launched.number).order_by("number"))
    return [
        f"Version {new.number}, {new.created_at:%Y-%m-%d %H:%M} UTC, changed: "
        + ", ".join(
            f"quota to {new.design['settings'][name]}" if name == "quota" else name
            for name in AMENDABLE
            if new.design["settings"][name] != old.design["settings"][name]
        )
        + "."
        for old, new in pairwise(versions)
    ]
