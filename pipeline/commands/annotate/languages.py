"""Running text that is not English, for the predictors that know only English."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, compress

from cuebank.errors import InputError, listing, shortened
from cuebank.models.english import not_english
from cuebank.pipeline.commands.annotate.marks import Marks
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.sentences import foreign_sentence, needs_english
from cuebank.pipeline.problems import Count


def foreign_words(
    texts: Mapping[str, list[str]],
    spans: Sequence[list[range]],
    marks: Marks,
    scoring: Scoring,
    source: str,
    may_be_foreign: bool,
) -> tuple[list[int], list[str]]:
    """The words of foreign sentences, counted over all the texts, and a note on them.

    An English text may quote another language. So this refuses only a marked cue's sentence, and
    input of which most is foreign.
    """
    if not (predictors := scoring.english_only):
        return [], []
    words = list(texts.values())
    sentences = [(text, span) for text, of_text in enumerate(spans) for span in of_text]
    verdicts = not_english([words[text][span.start : span.stop] for text, span in sentences])
    if not (foreign := list(compress(sentences, verdicts))):
        return [], []
    marked = [text for text, span in foreign if marks.cue(text) in span]
    marks.refuse(dict.fromkeys(marked, foreign_sentence(predictors)))
    firsts = list(accumulate(map(len, words), initial=0))
    places = [firsts[text] + place for text, span in foreign for place in span]
    text, span = foreign[0]
    example = shortened(" ".join(words[text][span.start : span.stop]), 60)
    counted = f"{len(foreign):,} of {len(sentences):,} sentences"
    where = f"such as '{example}' in text {list(texts)[text]}"
    if 2 * len(places) > firsts[-1] and not may_be_foreign:
        raise InputError(
            f"{source}: {counted} are not English, {where}, {needs_english(predictors)}"
        )
    if not (emptied := [p.name for p in predictors if p.word_retriever or p.needs_tree]):
        return [], []
    before, after = f"{listing(emptied)}: no values in ", "sentences that are not English, "
    return places, [Count(before, len(foreign), len(sentences), after, f"{where}.").note()]
