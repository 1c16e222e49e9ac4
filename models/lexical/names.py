"""How words, relations and contexts are spelt, whichever parser's labels they come from."""

UNKNOWN = "<UNK>"  # words are lower-cased, so none is spelt like this
INVERSE = "-1"  # (coach, frustrated/nsubj-1) is the inverse of (frustrated, coach/nsubj)
PREPOSITION = "prep"  # "in the room" is room/prep:in

# ClearNLP's and UD version 1's labels, in the terms of UD version 2.
_SYNONYMS = {
    "nsubjpass": "nsubj:pass",
    "csubjpass": "csubj:pass",
    "auxpass": "aux:pass",
    "dobj": "obj",
    "dative": "iobj",
    "attr": "xcomp",
    "acomp": "xcomp",
    "oprd": "xcomp",
    "relcl": "acl:relcl",
    "poss": "nmod:poss",
    "prt": "compound:prt",
    "neg": "advmod",
    "quantmod": "advmod",
    "npadvmod": "nmod",
    "obl": "nmod",
    "predet": "det",
    "preconj": "cc",
    "intj": "discourse",
    "agent": PREPOSITION,
    "mwe": "fixed",
    "flat": "compound",
    "name": "compound",
}
_KEPT_SUBTYPES = frozenset(label for label in _SYNONYMS.values() if ":" in label)


def canonical_relation(label: str) -> str:
    """A relation in the one scheme that models are trained in: `dobj` is `obj`."""
    label = label.lower().replace("/", "|")
    if label.endswith(INVERSE):
        return canonical_relation(label.removesuffix(INVERSE)) + INVERSE
    base = label.partition(":")[0]
    if label in _KEPT_SUBTYPES or base == PREPOSITION:
        return label
    return _SYNONYMS.get(base, base)


def canonical_word(word: str) -> str:
    return word if word == UNKNOWN else word.lower().replace("’", "'")


def context_name(word: str, relation: str) -> str:
    return f"{word}/{relation}"


def split_context(context: str) -> tuple[str, str]:
    """A word may hold a slash, and a relation never does."""
    word, _, relation = context.rpartition("/")
    return word, relation
