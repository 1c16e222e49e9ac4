"""Coverage and plausibility of the bundled lexical model, or of the models named as arguments."""

import json
import lzma
import sys
from collections.abc import Callable

import conllu
import numpy as np
import pandas as pd

from benchmarks.harness import PUBLIC_DATA, figure, heading
from cuebank.models.lexical.backoff import Vectors
from cuebank.pipeline.commands.evaluate.ratings import evaluate_lexical
from cuebank.pipeline.weights.trained import find_trained

RATINGS = {
    "DTFit": "dtfit/TypicalityRatings_Pairs.tsv",
    "SimLex-999": "word-similarity/simlex-999.tsv",
    "WordSim similarity": "word-similarity/wordsim353-sim.tsv",
    "WordSim relatedness": "word-similarity/wordsim353-rel.tsv",
    "Rated animacy": "animacy/animacy.csv",
}
RIVALS = 50
MENTAL_VERBS = "forget remember complain believe worry laugh decide hope regret apologize"
RARE = 100  # occurrences as a subject

Scorer = Callable[[str, list[str], str], np.ndarray]  # of a verb, nouns and a relation


def stimulus_words() -> tuple[set[str], set[str]]:
    """The critical verbs and nouns of three experiments' published items."""
    lines = (PUBLIC_DATA / "gordon-2001/gordon_questions.jsonl").read_text().splitlines()
    sentences = [json.loads(line)["sentence"].split() for line in lines]
    relatives = [words for words in sentences if words[2:4] == ["that", "the"]]
    plausibility = pd.read_csv(PUBLIC_DATA / "cunnings-sturt-2018/cunnings2018.csv")
    attraction = pd.read_csv(PUBLIC_DATA / "ryu-lewis-2021/materials/WagersExp4_5.csv")
    verbs = {*plausibility["verb"], *(words[at] for words in relatives for at in (5, 6))}
    nouns = {*plausibility["subj"], *plausibility["dist"], *attraction["target"]}
    nouns |= {*attraction["attractor"], *(words[at] for words in relatives for at in (1, 4))}
    return verbs, nouns


def attested_pairs(split: str) -> list[tuple[str, str]]:
    """Each verb of the English Web Treebank that has a common noun for its subject."""
    with lzma.open(PUBLIC_DATA / f"ud-english-ewt/en_ewt-ud-{split}.conllu.xz", "rt") as file:
        trees = [{token["id"]: token for token in tree} for tree in conllu.parse_incr(file)]
    return [
        (tree[token["head"]]["form"], token["form"])
        for tree in trees
        for token in tree.values()
        if (token["deprel"], token["upos"]) == ("nsubj", "NOUN")
        and tree[token["head"]]["upos"] == "VERB"
    ]


def true_subject_wins(scorer: Scorer, pairs: list[tuple[str, str]]) -> float:
    """How often it beats another verb's subject. Unknown words count, and a tie is half."""
    rivals = np.random.default_rng(0).integers(len(pairs), size=(len(pairs), RIVALS))
    credit = []
    for (verb, subject), others in zip(pairs, rivals, strict=True):
        scores = scorer(verb, [subject, *(pairs[at][1] for at in others)], "nsubj")
        credit.append(np.mean(np.sign(np.round(scores[0] - scores[1:], 5)) + 1) / 2)
    return float(np.mean(credit))


def rare_people_win(scorer: Scorer, vectors: Vectors) -> float:
    """How often a person who was seldom a subject beats a common thing, with a verb of the mind."""
    nouns = pd.read_csv(PUBLIC_DATA / RATINGS["Rated animacy"], keep_default_na=False)
    words, _, counts = vectors.dependents("nsubj")
    as_subject = nouns["Word"].map(dict(zip(words, counts, strict=True))).fillna(0)
    people = nouns["Word"][(nouns["Person"] >= 600) & (as_subject < RARE)].tolist()
    things = nouns["Word"][(nouns["Living"] <= 200) & (as_subject >= RARE)].tolist()
    wins = [
        scorer(verb, people, "nsubj")[:, None] > scorer(verb, things, "nsubj")
        for verb in MENTAL_VERBS.split()
    ]
    return float(np.mean(wins))


def describe(vectors: Vectors) -> None:
    model = vectors.model
    sizes = f"{len(model.words):,}, {len(model.contexts):,}, {model.word_vectors.shape[1]}"
    figure("words, contexts, dimensions", sizes)
    verbs, nouns = stimulus_words()
    figure(f"known, of {len(verbs)} stimulus verbs", f"{model.word_rows(verbs)[1].mean():.3f}")
    known = np.mean([vectors.dependent(noun, "nsubj").is_known for noun in nouns])
    figure(f"known as subjects, of {len(nouns)} stimulus nouns", f"{known:.3f}")
    for split in ("train", "test"):
        pairs = attested_pairs(split)
        wins = true_subject_wins(vectors.scores, pairs)
        figure(f"true subject wins, {len(pairs)} verbs of EWT {split}", f"{wins:.3f}")
    figure("a rare person beats a common thing", f"{rare_people_win(vectors.scores, vectors):.3f}")
    line = "{score:.3f}  ({lower:.3f} to {upper:.3f}; coverage {coverage:.3f})"
    for name, path in RATINGS.items():
        figure(
            f"{name}, rho", line.format_map(evaluate_lexical(vectors, PUBLIC_DATA / path).summary)
        )
    probe = evaluate_lexical(vectors, PUBLIC_DATA / "wordnet").summary
    figure("animacy probe, accuracy", line.format_map(probe))
    figure("animacy probe, AUC", f"{probe['auc']:.3f}")


if __name__ == "__main__":
    for weights in sys.argv[1:] or [None]:
        heading(f"The lexical model {weights or 'in the package'}")
        if PUBLIC_DATA.exists():
            describe(find_trained("lexical", weights).load())
        else:
            figure("skipped", f"the public data is not in {PUBLIC_DATA}")
