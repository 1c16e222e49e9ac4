"""A treebank of two sentence frames, and supertags for it in other tools' formats."""

from itertools import product

NOUNS, VERBS = ("nurse", "dog", "pilot", "child"), ("slept", "left", "sang")
SIMPLE = [
    ("The", "DET", "DT", 2, "det", "NP/N"),
    ("{0}", "NOUN", "NN", 3, "nsubj", "N"),
    ("{2}", "VERB", "VBD", 0, "root", "S[dcl]\\NP"),
    (".", "PUNCT", ".", 3, "punct", "."),
]
MODIFIED = [
    ("The", "DET", "DT", 2, "det", "NP/N"),
    ("{0}", "NOUN", "NN", 6, "nsubj", "N"),
    ("near", "ADP", "IN", 5, "case", "(NP\\NP)/NP"),
    ("the", "DET", "DT", 5, "det", "NP/N"),
    ("{1}", "NOUN", "NN", 2, "nmod", "N"),
    ("{2}", "VERB", "VBD", 0, "root", "S[dcl]\\NP"),
    (".", "PUNCT", ".", 6, "punct", "."),
]
TREES = [
    [(word.format(*fillers), *rest) for word, *rest in frame]
    for fillers in product(NOUNS, NOUNS, VERBS)
    for frame in (SIMPLE, MODIFIED)
]
TAGGED = [[(token[0], token[-1]) for token in tree] for tree in TREES]


def conllu(trees=TREES):
    line = "{0}\t{1}\t{1}\t{2}\t{3}\t_\t{4}\t{5}\t_\t_\n"
    sentences = ("".join(line.format(n, *token) for n, token in enumerate(t, 1)) for t in trees)
    return "".join(f"# sent_id = {n}\n{text}\n" for n, text in enumerate(sentences))


def _lines(item, before=""):
    def write(tagged):
        return "".join(before + " ".join(item.format(*pair) for pair in s) + "\n" for s in tagged)

    return write


TAG_FORMATS = {
    "tags only": lambda tagged: _lines("{1}")(tagged) + "# the end\n",
    "ours": _lines("{0}|{1}"),
    "C&C": lambda tagged: "# this file was generated\n\n" + _lines("{0}|XX|{1}")(tagged),
    "AUTO": _lines("(<L {1} XX XX {0} {1}>)", "ID=1 PARSER=GOLD\n(<T S[dcl] 1 2> "),
}
