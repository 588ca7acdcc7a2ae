"""How each English phrase is written into a sentence, and how it is recognised in one."""

from typing import NamedTuple


class Form(NamedTuple):
    frame: str
    pattern: str


def _modal(word: str) -> str:
    """In lower case only, or before "be": the month of May and Theresa May are not hedges."""
    return rf"(?-i:{word})(?! ?n['’o]t)(?: happen)?|{word}(?= be\b)"


# Keyed by the lexicon's phrases. A pattern also takes the phrase's adverb and its closest synonyms.
FORMS = {
    "almost certain": Form("It is almost certain that", r"(?:almost|nearly|virtually) (?:certain|sure)(?:ly)?"),
    "highly likely": Form("It is highly likely that", r"(?:highly|very|extremely) (?:likely|probabl[ey])"),
    "very good chance": Form("There is a very good chance that", r"very good chance"),
    "likely": Form("It is likely that", r"likely"),
    "probable": Form("It is probable that", r"probabl[ey]"),
    "better than even": Form("The chances are better than even that", r"better than even|more likely than not"),
    "realistic possibility": Form("There is a realistic possibility that", r"realistic possibility"),
    "about even": Form("The chances are about even that", r"about even|even chance|fifty-fifty"),
    "may happen": Form("It may be that", _modal("may")),
    "might happen": Form("It might be that", rf"(?<!the )(?:{_modal('might')})"),
    "could happen": Form("It could be that", r"could(?= be\b| have\b)|could happen"),
    "unlikely": Form("It is unlikely that", r"unlikely"),
    "improbable": Form("It is improbable that", r"improbable"),
    "chances are slight": Form("The chances are slight that", r"chances are sli(?:ght|m)|sli(?:ght|m) chance"),
    "little chance": Form("There is little chance that", r"little chance"),
    "highly unlikely": Form("It is highly unlikely that", r"(?:highly|very|extremely) unlikely"),
    "remote chance": Form("There is a remote chance that", r"remote chance"),
    "almost no chance": Form("There is almost no chance that", r"(?:almost|virtually) no chance"),
}

# The one rated phrase that does not hedge. Its ratings stand for a plain assertion.
PLAIN = "will happen"

# Hedges that no public rating backs. These values are model-labelled.
UNRATED = {
    r"(?:not|n['’]t) (?:entirely |completely |quite |really |100% )?(?:sure|certain|confident)|unsure|uncertain": 0.4,
    r"(?:could|may|might) (?:easily |well )?be (?:wrong|mistaken)": 0.55,
    r"(?:fairly|pretty|quite|reasonably) (?:sure|certain|confident)": 0.8,
    r"I (?:think|believe)|as far as I know|if I (?:recall|remember)": 0.7,
    r"I(?: would|['’]d)? (?:guess|suppose)|my (?:best )?guess|I (?:do not|don['’]t) (?-i:know)": 0.45,
    r"maybe|perhaps|possibly": 0.45,
    r"it (?:seems|appears)|apparently|presumably": 0.7,
    r"I doubt|I (?:do not|don['’]t) (?:think|believe)": 0.25,
}

# What the hedger adds a phrase to when it cannot work it into the answer itself.
VERDICT = "this answer is right"
