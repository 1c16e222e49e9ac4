"""Grammatical number from the spelling of an English word."""

from cuebank.models.words import compound_head, word_set

SINGULAR, PLURAL = "singular", "plural"


_EITHER = word_set(
    "i who what which some any all none more most aircraft data deer fish means media offspring "
    "salmon series sheep species trout"
)
_PLURALS = word_set(
    "we us you they them these those both few many several ourselves yourselves themselves alumni "
    "bacteria cacti cattle children criteria dice feet fungi geese gurus lice menus mice nuclei "
    "oxen people phenomena police rabbis skis stimuli taxis teeth"
)
_SINGULARS = word_set(
    "abdomen acumen omen regimen specimen stamen alias atlas bias canvas chaos cosmos economics "
    "ethos gas lens linguistics mathematics news physics politics"
)
_AGREEING = dict.fromkeys(word_set("am is was has does"), SINGULAR) | dict.fromkeys(
    word_set("are were have do"), PLURAL
)
_PRESENT_IN_ED = word_set(
    "bleed breed embed exceed feed heed need proceed seed shred speed succeed weed"
)
# Modals, irregular pasts, and verbs that are spelt alike in both tenses.
_UNMARKED = word_set(
    "ca can cannot could may might must ought sha shall should will wo would arose ate awoke "
    "beat became began bent bet bid bit blew bore bought broadcast broke brought built burnt burst "
    "came cast caught chose clung cost crept cut dealt did drank dreamt drew drove dug fell felt "
    "fit flew flung forbade foresaw forgave forgot fought found froze gave got grew had heard held "
    "hid hit hung hurt kept knelt knew laid lay leapt learnt left lent let lit lost made meant met "
    "mistook misunderstood overcame overheard oversaw overthrew overtook paid put quit ran rang "
    "read rebuilt rewrote rode rose said sang sank sat saw sent set shone shook shot shrank shut "
    "slept slid slit sold sought spat spent split spoke sprang spread spun stank stole stood "
    "strode strove struck stuck stung swam swept swore swung taught thought threw thrust told took "
    "tore understood undertook underwent undid upheld upset went wept withdrew withheld woke won "
    "wore wove wrote "
    # Participles that differ from the past tense.
    "beaten been begun bitten blown born broken chosen done drawn driven eaten fallen flown "
    "forgotten frozen given gone grown hidden known ridden risen seen shaken shown spoken stolen "
    "sung sworn taken thrown torn worn written"
)


def noun_numbers(noun: str, *, is_name: bool = False) -> set[str]:
    """The verb forms that it agrees with.

    >>> [sorted(noun_numbers(word)) for word in ("keys", "boss", "firemen", "sheep")]
    [['plural'], ['singular'], ['plural'], ['plural', 'singular']]
    """
    word = compound_head(noun.lower())
    if is_name and word not in _PLURALS | _EITHER:
        return {SINGULAR}
    if word in _EITHER:
        return {SINGULAR, PLURAL}
    looks_plural = word.endswith(("s", "men", "children")) and not word.endswith(("ss", "us", "is"))
    return {PLURAL if word in _PLURALS or (looks_plural and word not in _SINGULARS) else SINGULAR}


def always_agrees(verb: str) -> bool:
    """Whether it is a finite form whatever stands around it."""
    return verb.lower() in _AGREEING.keys() - {"have", "do"}


def verb_numbers(verb: str) -> set[str]:
    """The number that a finite verb requires of its subject.

    >>> [verb_numbers(word) for word in ("opens", "miss", "were", "opened", "will")]
    [{'singular'}, {'plural'}, {'plural'}, set(), set()]
    """
    if (word := verb.lower().rpartition("-")[2]) in _AGREEING:
        return {_AGREEING[word]}
    if word in _UNMARKED or (word.endswith("ed") and word not in _PRESENT_IN_ED):
        return set()
    return {SINGULAR if word.endswith("s") and not word.endswith(("ss", "us")) else PLURAL}
