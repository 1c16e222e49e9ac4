"""The part of a stimulus that the retrievers of whole words see: the cue's sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cuebank.errors import listing
from cuebank.models.english import not_english
from cuebank.models.retrieval.predictors import Predictor
from cuebank.models.retrieval.sites import retrieval_spans
from cuebank.models.roles import ROLES
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.problems import Problems
from cuebank.pipeline.stimuli import Sentence, Stimuli


@dataclass(frozen=True)
class CueSentence:
    stimulus: list[str]  # all its words
    span: range  # the cue's sentence, with any earlier ones that hold a marked word
    sentence: Sentence  # that span, with every role that is marked

    @classmethod
    def of(cls, stimulus: Sentence) -> "CueSentence":
        spans = retrieval_spans(stimulus.words, marked := stimulus.marked)
        span = next(span for span in spans if stimulus.roles["cue"] in span)
        if span.start < stimulus.start <= min(marked):  # a context need not end in a full stop
            span = range(stimulus.start, span.stop)
        return cls(stimulus.words, span, stimulus.within(span))

    @property
    def words(self) -> list[str]:
        return self.sentence.words

    @property
    def roles(self) -> dict[str, int]:
        return self.sentence.roles

    @property
    def up_to_cue(self) -> list[str]:
        return self.words[: self.roles["cue"] + 1]


def cue_sentences(
    stimuli: Stimuli, sentences: Mapping[int, Sentence], scoring: Scoring
) -> dict[int, CueSentence]:
    """Empty if no predictor needs them."""
    if not (scoring.retrievers or scoring.english_only):
        return {}
    found = {row: CueSentence.of(sentence) for row, sentence in sentences.items()}
    # A value must not depend on which other predictors are scored, so all marked roles count.
    if len(scoring.roles) < len(ROLES) and (
        scoring.uses_actr or any(sentence.span.start for sentence in found.values())
    ):
        marked, _ = stimuli.given_roles()
        for row, sentence in sentences.items():
            found[row] = CueSentence.of(sentence.with_roles_of(marked.get(row, sentence)))
    return found


def foreign_rows(sentences: Mapping[int, CueSentence], predictors: Sequence[Predictor]) -> Problems:
    """The rows that are not English, if any of the `predictors` needs English."""
    if not predictors:
        return {}
    verdicts = not_english([sentence.words for sentence in sentences.values()])
    foreign = [row for row, is_foreign in zip(sentences, verdicts, strict=True) if is_foreign]
    return dict.fromkeys(foreign, foreign_sentence(predictors))


def foreign_sentence(predictors: Sequence[Predictor]) -> str:
    return f"the sentence is not English, {needs_english(predictors)}"


def needs_english(predictors: Sequence[Predictor]) -> str:
    """The end of a message about text in another language."""
    names = dict.fromkeys(predictor.retriever or predictor.of_word for predictor in predictors)
    remedies = []
    for predictor in predictors:
        if predictor.needs_tree:
            remedies.append("For another language, give its trees to `cuebank annotate --parse`.")
        elif predictor.word_retriever is None:
            remedies.append("Take word frequencies from a corpus of your language.")
        elif "animacy" in predictor.word_retriever.models:
            remedies.append("For another language, give your own features to actr:columns.")
        else:
            remedies.append("Give models that were trained on your language with --weights.")
    verb = "is" if len(names) == 1 else "are"
    return f"and {listing(names)} {verb} for English only. {' '.join(dict.fromkeys(remedies))}"
