"""The supertagger against gold tags, and the grammar model against a treebank's arcs."""

import numpy as np

from cuebank.models.grammar.accuracy import accuracy_by_group, overall_accuracy, retrieve_arcs
from cuebank.models.grammar.bilinear import GrammarModel
from cuebank.pipeline.grammar.gold import Gold
from cuebank.pipeline.grammar.treebank import Treebank
from cuebank.pipeline.stage import Runner
from cuebank.storage.files import Json
from cuebank.storage.workspace import Workspace


def assess_tags(found: list[list[str]], gold: Gold) -> Json:
    """`found` has a tagger's tags for each sentence that has gold tags."""
    words, wanted = ([column[n] for n in gold.tagged] for column in (gold.words, gold.tags))
    hits = [np.equal(*both) for both in zip(found, wanted, strict=True)]
    right, lengths = np.array([(hit.sum(), len(hit)) for hit in hits]).T
    accuracy = float(right.sum() / lengths.sum())
    # Errors come in clusters, so the interval takes sentences as the units.
    reach = 1.96 * float(np.linalg.norm(right - accuracy * lengths) / lengths.sum())
    is_word = [any(map(str.isalnum, token)) for tokens in words for token in tokens]
    on_words = np.concatenate(hits)[is_word]
    return {
        "score": accuracy,
        "metric": "accuracy",
        "task": "supertagging",
        "lower": max(accuracy - reach, 0.0),
        "upper": min(accuracy + reach, 1.0),
        "accuracy_without_punctuation": float(on_words.mean()) if len(on_words) else None,
        "sentence_accuracy": float(np.mean(right == lengths)),
        "coverage": len(words) / len(gold.words),
        "sentences": len(words),
        "tokens": int(lengths.sum()),
        **{f"refused: {reason}": count for reason, count in gold.refused.items()},
    }


def evaluate_grammar(
    model: GrammarModel, treebank: Treebank, workspace: Workspace, runner: Runner
) -> Json:
    tagged = treebank.tagged(workspace, runner)
    retrieved = retrieve_arcs(model, tagged)
    found = overall_accuracy(retrieved)
    known = [tag in model.codes for sentence in tagged for tag in sentence.tags]
    return {
        "score": found.pop("accuracy"),
        "metric": "accuracy",
        "task": "retrieval",
        **found,
        **accuracy_by_group(retrieved, treebank.obstacles()),
        "known_tags": sum(known) / len(known),
        "relation": model.relation,
        "window": model.window,
        **treebank.record,
    }
