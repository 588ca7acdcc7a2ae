"""The English cues that the built-in reader knows.

A meaning is the rated phrase that backs a cue, or else a model-labelled probability. In a pattern, "|" separates a
slot's choices, "_" joins the words of one choice, "?" marks a slot that may be missing, and ";" ends the pattern.
Words of degree may come before a cue or inside it, so patterns leave them out.
"""

from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    ADVERB = auto()  # It can be taken out wherever it stands.
    MODAL = auto()
    CHANCE = auto()  # An adjective or noun of probability, which "not" turns round.
    SURE = auto()  # A word of sureness, whose value comes from its degree.
    BELIEF = auto()
    DOUBT = auto()  # The stronger it is put, the lower it goes.
    DENIAL = auto()  # It leans against the claim, so without it a text would say the opposite.
    NUMBER = auto()
    FALSE_FRIEND = auto()


class Rule(NamedTuple):
    kind: Kind
    meaning: str | float
    patterns: str


# The one rated phrase that does not hedge. Its ratings stand for a plain assertion.
PLAIN = "will happen"

SOURCES = (
    "evidence|sources|source|records|record|data|information|research|reports|accounts|signs|indications|findings"
    "|finding|studies|details|references|documents|documentation|notes|consensus|memory|recollection|knowledge"
)
POINTING = (
    "suggest|suggests|indicate|indicates|imply|implies|hint|hints|point_to|points_to|point_towards|points_towards"
)
RECALL = "recall|remember|recollect"
WRONG = "wrong|mistaken|off|incorrect|misremembering|inaccurate|confusing|mixing|misinformed"
GUESS = "guess|guesswork|speculation|conjecture|hunch|stab"

RULES = (
    Rule(Kind.ADVERB, "almost certain", "almost|nearly|virtually|all_but certainly|surely|definitely"),
    Rule(Kind.ADVERB, "highly likely", "very|highly|extremely probably; in all likelihood|probability"),
    Rule(Kind.ADVERB, "probable", "probably"),
    Rule(Kind.ADVERB, 0.75, "most likely|probably; evidently; by all|most accounts"),
    Rule(Kind.ADVERB, 0.65, "apparently|presumably|seemingly|reportedly|arguably|plausibly|ostensibly"),
    Rule(Kind.ADVERB, 0.5, "supposedly|allegedly|purportedly"),
    Rule(Kind.ADVERB, 0.4, "maybe|perhaps|possibly|potentially"),
    Rule(Kind.ADVERB, 0.3, "conceivably|tentatively|hesitantly|speculatively"),
    Rule(
        Kind.ADVERB,
        0.98,
        "definitely|certainly|undoubtedly|unquestionably|indisputably|undeniably|definitively|unequivocally"
        "|assuredly; without|beyond a|any|a_shadow_of_a? doubt|question; for sure|certain; with certainty",
    ),
    Rule(Kind.MODAL, "may happen", "may happen?"),
    Rule(Kind.MODAL, "might happen", "might happen?"),
    Rule(Kind.MODAL, "could happen", "could happen|be|have"),
    Rule(Kind.MODAL, 0.65, "should be"),
    Rule(Kind.MODAL, 0.85, "must have"),
    Rule(Kind.CHANCE, "almost certain", "almost|nearly|virtually|all_but certain|sure|positive"),
    Rule(Kind.CHANCE, "highly likely", "highly|very|extremely likely|probable"),
    Rule(Kind.CHANCE, "very good chance", "very good|strong|high chance"),
    Rule(Kind.CHANCE, "likely", "likely"),
    Rule(Kind.CHANCE, "probable", "probable"),
    Rule(Kind.CHANCE, "better than even", "chances_are|odds_are? better than even chance|odds?; more likely than not"),
    Rule(Kind.CHANCE, "realistic possibility", "realistic possibility"),
    Rule(
        Kind.CHANCE,
        "about even",
        "chances_are? about|roughly even; even chance|odds; fifty fifty; 50 /? 50; as likely as not",
    ),
    Rule(Kind.CHANCE, 0.75, "good|strong|high chance|possibility|likelihood|probability; chances|odds are good|high?"),
    Rule(Kind.CHANCE, 0.55, "plausible; fair|decent|reasonable|real|distinct chance|possibility"),
    Rule(Kind.CHANCE, 0.4, "possible|conceivable; a|some|one chance|possibility; toss up; is a coin flip|toss"),
    Rule(Kind.DENIAL, "unlikely", "unlikely"),
    Rule(Kind.DENIAL, "improbable", "improbable"),
    Rule(Kind.DENIAL, "chances are slight", "chances|odds are slight|slim|low|small; slight|slim|small|low chance"),
    Rule(Kind.DENIAL, "little chance", "little chance|likelihood"),
    Rule(Kind.DENIAL, "highly unlikely", "highly|very|extremely|most unlikely"),
    Rule(Kind.DENIAL, "remote chance", "remote|outside|faint|tiny chance|possibility"),
    Rule(Kind.DENIAL, "almost no chance", "almost|virtually|next_to no chance"),
    Rule(
        Kind.DENIAL, 0.2, "i|we doubt; i|we do not think|believe; doubtful|implausible; slight|slim|small possibility"
    ),
    Rule(Kind.DENIAL, 0.25, "no reason to think|believe; it is less likely; anything but certain"),
    Rule(Kind.DOUBT, 0.3, "can not rule out; can not be ruled out; not necessarily|definitely|certainly"),
    Rule(Kind.DOUBT, 0.4, "i do not know for sure|certain; i can not say|tell for sure|certain"),
    Rule(Kind.BELIEF, 0.55, "i am kind|sort of sure|certain|confident"),
    Rule(Kind.DENIAL, 0.03, "impossible|inconceivable; no chance; no way that"),
    Rule(Kind.SURE, 0.95, "sure|certain|confident|positive|convinced|definite|clear"),
    Rule(Kind.SURE, 0.95, "confidence|certainty|confidently|conviction"),
    Rule(
        Kind.BELIEF,
        0.98,
        "no doubt|question|hesitation; i know for a fact; i do not have any doubt|doubts"
        "; i can? guarantee|assure_you|confirm",
    ),
    Rule(Kind.BELIEF, 0.9, "little doubt; i would be surprised if it? was|were|is? not"),
    Rule(Kind.BELIEF, 0.8, "safe to say|assume; i would bet|wager; i bet"),
    Rule(
        Kind.BELIEF,
        0.7,
        f"i|we think|believe|understand|reckon|gather|expect|{RECALL}; i would think|say|expect|go_with"
        f"; as|so far as i know|{RECALL}|understand|am_aware|can_tell|can_recall|can_remember"
        "; to the_best_of? my knowledge|recollection|understanding|memory; in my opinion|view|estimation"
        f"; if|as i {RECALL}|am_remembering|am_recalling correctly|right|rightly|it?"
        f"; if my? memory serves me? right|correctly?; iirc|afaik"
        "; if|unless i am not? mistaken|wrong; my understanding|recollection|belief|impression|assessment"
        f"; from|based_on what i can|have? know|{RECALL}|read|gather|gathered|understand|tell|heard|seen|found|learned"
        "; from|based_on|according_to my? memory|knowledge|understanding|recollection; last i checked|heard|knew"
        "; based on the|my? available|current? information|evidence|data|records|sources|knowledge"
        f"; my? {SOURCES} i_have|available|i_found? {POINTING}; most sources|accounts|records|historians|references"
        "; seem|seems|seemed; appear|appears|appeared to; it appears|would_appear"
        "; it looks|sounds like|as_if|as_though; i feel like|that|it"
        "; many|most? historians|experts|scientists|scholars believe|think|suspect"
        "; is|are generally|widely|commonly|often? believed|thought|said|reported|understood to|that"
        "; i am under the impression; reason to believe|think; indications are; if my information is correct|right",
    ),
    Rule(
        Kind.BELIEF,
        0.55,
        f"i would? suspect|suppose|assume|presume|imagine|estimate; i seem to {RECALL}; i want to say; i will say"
        "; i am inclined|leaning; i would? lean; my best? estimate|bet|sense; my best guess; educated guess"
        "; come|comes|came to mind; off the top of my head; i have heard; some say|believe|claim|suggest",
    ),
    Rule(
        Kind.BELIEF,
        0.4,
        f"i have|get a|the feeling|sense|suspicion|impression|recollection|memory; my gut|instinct|intuition"
        f"; rings a? bell; something tells me"
        f"; some|one|a {SOURCES}|account|report|note that|may? {POINTING}|suggested|say|says|claim|claims|mention"
        "; some indication|indications|suggestion|recollection; rumour|rumor has it; rumoured|rumored to"
        "; one interpretation|theory|hypothesis; my initial|first thought|impression; rough estimate",
    ),
    Rule(
        Kind.DOUBT,
        0.45,
        f"could|may|might be {WRONG}; correct me if; may|might not be accurate|correct|right|current|reliable|exact"
        "; need|needs|want|have to? be? verify|verification|double_check|verified|confirmed|checking"
        "; please|should|worth verify|double_check|verifying|double_checking; unconfirmed|unverified; my preliminary",
    ),
    Rule(
        Kind.DOUBT,
        0.35,
        f"i would|will? guess|venture|hazard|speculate to_say?; i am guessing|speculating; a|my|pure|mere {GUESS}"
        "; could|might it|he|she|they be|have_been; purely speculation; i am essentially|basically guessing"
        "; not conclusive|definitive; inconclusive; not|without any? guarantees|guarantee; no guarantees"
        "; if i had|have|were|were_forced|am_forced to guess|say|pick|choose|answer; if pressed|forced|pushed"
        "; venture|hazard|take a guess"
        "; do not quote|hold me; unsure|uncertain|unclear; i can not confirm|verify|guarantee|swear|promise|vouch"
        f"; not guaranteed; i do not {RECALL}; i can not {RECALL}; some|have doubts|doubt|uncertainty|reservations"
        "; my|with uncertainty|hesitation|hesitancy; hard|difficult to say|know|tell|be_sure|be_certain"
        "; a|my tentative; i wonder",
    ),
    Rule(
        Kind.DOUBT,
        0.25,
        f"vaguely|dimly|faintly|hazily {RECALL}"
        f"; vague|faint|hazy|dim|fuzzy recollection|memory|sense|idea|feeling|notion"
        "; memory|recollection|knowledge|information on_this|of_this|here? is hazy|fuzzy|vague|shaky|foggy|limited"
        "; i am hazy|fuzzy|hesitant|doubtful|reluctant; i hesitate; i do not know; i can not say|tell; speculative"
        "; i barely remember|recall; grain of salt; this|it|that with a pinch of salt; do not take my word"
        "; out on a limb; i would not bet|swear|rely|trust|count",
    ),
    Rule(
        Kind.DOUBT,
        0.12,
        f"wild|complete|total|blind|random|sheer|uneducated|wildest {GUESS}; shot|stab in the dark; long shot"
        "; i am in the dark; i am almost? clueless; no idea|clue; out of thin air; grasping at straws"
        "; anyone|anybody is guess"
        f"; almost? sure|certain i am {WRONG}; i would be surprised if this|it|i is|were|was|am right|correct"
        f"; likely|probably|certainly {WRONG}; faintest|slightest|foggiest idea|clue",
    ),
    Rule(
        Kind.FALSE_FRIEND,
        0,
        "probable cause; more|less|as|equally|how|least likely|probable; as possible; if|when|where|whenever possible"
        "; possible|impossible to|for; make|makes|made|making it? possible|impossible|sure|certain|clear"
        "; i|we believe in; i|we think of|about; i think , therefore; a chance to|meeting|encounter"
        "; confidence interval|intervals|level_of|vote; no confidence motion|vote; can|could not possibly"
        "; the|his|her|its|their|our|my|military|economic|with|of|great might"
        "; in|of|since|until|last|next|early|late may"
        "; speculative fiction"
        "; best|highest|largest|lowest|smallest|every|all possible",
    ),
)

# How far a word of degree moves a cue toward its pole: 0 for doubt and denial, else 1. A negative one weakens it.
DEGREES = {
    **dict.fromkeys(
        ["absolutely", "completely", "totally", "entirely", "utterly", "fully", "wholly", "perfectly"], 0.6
    ),
    **dict.fromkeys(["absolute", "complete", "total", "full", "utmost", "extremely", "exceedingly", "incredibly"], 0.6),
    **dict.fromkeys(["very", "highly", "really", "strongly", "firmly", "truly", "deeply", "seriously", "high"], 0.4),
    **dict.fromkeys(["easily", "well", "distinctly", "clearly", "genuinely", "honestly", "much", "great", "huge"], 0.3),
    **dict.fromkeys(["purely", "just", "only", "merely", "too", "so", "particularly", "especially", "any"], 0.2),
    **dict.fromkeys(["quite", "pretty", "fairly", "rather", "reasonably", "relatively", "mostly", "reasonable"], 0.1),
    **dict.fromkeys(["somewhat", "moderately", "slightly", "partly", "half", "moderate", "medium", "some"], -0.4),
    **dict.fromkeys(["actually", "also", "still", "personally", "generally", "even", "exactly", "a", "bit"], 0),
}
# A word of sureness by the strongest degree that it has, as (least degree, as it stands, denied).
SURENESS = ((0.6, 0.99, 0.45), (0.4, 0.95, 0.25), (0.2, 0.95, 0.25), (0.1, 0.75, 0.4), (0, 0.95, 0.3), (-1, 0.55, 0.3))
NOT_SURE_AT_ALL = 0.15
NEGATIONS = frozenset({"not", "never", "no", "without", "hardly", "scarcely", "barely", "zero", "lack", "lacking"})
# A remark about the speaker's knowledge that "but" sets against the answer is a caveat, in whatever words.
CAVEAT = 0.3
LOW = frozenset({"low", "little", "minimal", "limited"})
# In another language, a phrase that is denied has no known meaning until it is rated as a phrase of its own.
OTHER_NEGATIONS = frozenset(
    [*"不没未非无", "nicht", "kein", "keine", "niet", "pas", "no", "non", "não", "inte", "ikke", "nie", "не"]
)
CHINESE_FALSE_FRIENDS = ("可能性", "尽可能", "肯定了", "你应该", "们应该")
