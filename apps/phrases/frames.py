"""How a phrase is written into an English sentence."""

import re
from typing import NamedTuple

from apps.phrases.vocabulary import DEGREES


class Frames(NamedTuple):
    """`opening` goes before "that" and a clause. `present` and `past` stand in for "is" and "was", with "{be}" for
    whichever of them was there. `adverb` can come after any auxiliary."""

    opening: str = ""
    present: str = ""
    past: str = ""
    adverb: str = ""


DEGREE = rf"(?:(?:{'|'.join(word for word in DEGREES if word != 'a')}|almost|nearly|virtually|not|most) )*"
PERSONAL = r"sure|confident|positive|convinced"
THAT_VERBS = (
    r"think|believe|suspect|guess|suppose|doubt|expect|reckon|assume|imagine|recall|remember|say|bet|judge|assess"
)


def frames_of(phrase: str) -> Frames:
    """By the shape of the phrase, which is in lower case. All are empty if it has none of these."""
    phrase = re.sub(r"\bi\b", "I", phrase.removesuffix(" that"))
    sentence = phrase[:1].upper() + phrase[1:]
    if modal := re.fullmatch(r"(may|might|could)( well)?(?: happen| be)?", phrase):
        verb = modal[1] + (modal[2] or "")
        return Frames(f"It {verb} be", f"{verb} be", f"{verb} have been")
    if re.fullmatch(
        rf"(?!not ){DEGREE}(?:probably|possibly|certainly|definitely|presumably|apparently|perhaps|maybe)", phrase
    ):
        return Frames(adverb=phrase)
    if re.fullmatch(rf"{DEGREE}(?:(?:un)?likely|certain)", phrase) and not re.match("(?:fairly|pretty) c", phrase):
        adverb = "almost certainly" * (phrase == "almost certain")
        return Frames(f"It is {phrase}", f"{{be}} {phrase} to be", f"{{be}} {phrase} to have been", adverb)
    if re.fullmatch(rf"{DEGREE}(?:(?:im)?p(?:robable|ossible|lausible)|doubtful|conceivable)", phrase):
        return Frames(f"It is {phrase}", adverb="probably" * (phrase == "probable"))
    if re.fullmatch(r"(?:about )?as likely as not|(?:more|less) likely than not", phrase):
        return Frames(f"It is {phrase}")
    if re.fullmatch(rf"{DEGREE}(?:{PERSONAL}|certain)", phrase):
        return Frames(f"I am {phrase}")
    if re.fullmatch(
        rf"(?:I|we)(?:['’]\w+)? (?:\w+ ){{0,3}}(?:{THAT_VERBS}|{PERSONAL}|certain)|it (?:seems|appears)", phrase
    ):
        return Frames(sentence)
    if re.fullmatch(r"(?:about|roughly|better than|less than|worse than) even|fifty-fifty", phrase):
        return Frames(f"The chances are {phrase}")
    if chances := re.fullmatch(r"(?:the )?((?:chances|odds) are [\w ]+)", phrase):
        return Frames(f"The {chances[1]}")
    if re.fullmatch(r"[\w -]+ (?:chance|possibility|likelihood|probability)", phrase):
        has_determiner = re.match(r"(?:an?|some|every|(?:\w+ )?(?:no|little|much))\b", phrase)
        return Frames(f"There is {'' if has_determiner else 'an ' if phrase[0] in 'aeiou' else 'a '}{phrase}")
    return Frames()
