"""Running the supertagger: on some texts in this process, or on a file's sentences as a stage."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import TYPE_CHECKING

from upath import UPath

from cuebank.models.gpu import count_gpu_workers
from cuebank.models.language.info import ModelInfo
from cuebank.models.typography import plain_form
from cuebank.pipeline.stage import Needs, Stage, Task
from cuebank.pipeline.weights.trained import Trained
from cuebank.storage.files import Json
from cuebank.storage.workspace import Workspace

if TYPE_CHECKING:
    from cuebank.models.grammar.tagger import Supertagger

REVISION = 1  # raise it when a change alters tags or features, so that no earlier part is reused
PARTITION_TOKENS = 10_000
SECONDS_PER_TOKEN = 1e-3
MEMORY = 2e9

Words = Sequence[str]


@dataclass(frozen=True)
class TaggingTask:
    tagger: Trained
    encoder: Json | None
    tagging: str
    sentences: list[list[str]]
    cues: list[list[int]]
    revision: int = REVISION


def needs() -> Needs:
    """A GPU helps the encoder, but the rest runs on the CPU, so workers without one take part."""
    return Needs(MEMORY, count_gpu_workers(MEMORY))


@lru_cache(maxsize=2)
def describe_encoder(name: str) -> ModelInfo:
    from cuebank.models.language.hub import describe_model

    return describe_model(name)


def encoder_record(models: Sequence[Trained]) -> Json | None:
    """The language model under any tagger among them. This fetches it, before workers want it."""
    taggers = (trained.load() for trained in models if trained.kind == "supertagger")
    return next((asdict(describe_encoder(tagger.encoder)) for tagger in taggers), None)


def tag_texts(tagger: "Supertagger", texts: Sequence[tuple[Words, bool]]) -> list[list[str]]:
    """A text is its tokens, and whether the sentence ends with them."""
    from cuebank.models.grammar.features import token_features
    from cuebank.models.grammar.tagger import Text

    tokens, finished = zip(*texts, strict=True)
    features = token_features(tokens, describe_encoder(tagger.encoder), tagger.layer)
    return tagger.tag(list(map(Text, features, finished)))


def tag_prefixes(
    tagger: "Supertagger", sentences: Sequence[Words], ends: Sequence[Sequence[int]]
) -> list[list[list[str]]]:
    """For each sentence and each of its `ends`, the tags that the tokens up to there give."""
    from cuebank.models.grammar.features import token_features
    from cuebank.models.grammar.tagger import Text

    features = token_features(sentences, describe_encoder(tagger.encoder), tagger.layer)
    pairs = zip(features, ends, strict=True)
    prefixes = [Text(states[: end + 1], False) for states, places in pairs for end in places]
    tags = iter(tagger.tag(prefixes))
    return [list(islice(tags, len(places))) for places in ends]


def partitions(sentences: Sequence[Words], size: int = PARTITION_TOKENS) -> Iterator[slice]:
    first = filled = 0
    for stop, tokens in enumerate(sentences, 1):
        filled += len(tokens)
        if filled >= size or stop == len(sentences):
            yield slice(first, stop)
            first, filled = stop, 0


def plan_tagging(
    sentences: Sequence[Words],
    tagger: Trained,
    tagging: str,
    workspace: Workspace,
    cues: Sequence[list[int]] = (),
) -> Stage[list[list[str]]]:
    """Each sentence's tags. With `prefix`, a token's tag is the one it gets when just read.

    Given each sentence's `cues`, `prefix` gives the tags of every prefix that ends in one instead.
    """
    encoder = encoder_record([tagger])
    plain = [[plain_form(token) or token for token in tokens] for tokens in sentences]
    tasks = [
        Task.of(
            TaggingTask(
                tagger,
                encoder,
                tagging,
                plain[part],
                list(cues[part]) if tagging == "prefix" else [],
            ),
            SECONDS_PER_TOKEN * sum(map(len, plain[part])),
        )
        for part in partitions(plain)
    ]

    def finalise(reports: list[Json]) -> list[list[str]]:
        return [line.split() for report in reports for line in report["tags"]]

    return Stage("supertag", workspace, tasks, tag_partition, finalise, needs())


def tag_partition(workspace: Workspace, key: str, task: TaggingTask) -> tuple[list[UPath], Json]:
    tagger, sentences = task.tagger.load(), task.sentences
    if task.tagging == "sentence":
        tags = tag_texts(tagger, [(tokens, True) for tokens in sentences])
    elif task.cues:
        tags = list(chain.from_iterable(tag_prefixes(tagger, sentences, task.cues)))
    else:
        prefixes = tag_prefixes(tagger, sentences, [range(len(tokens)) for tokens in sentences])
        tags = [[prefix[-1] for prefix in sentence] for sentence in prefixes]
    return [], {"tags": [" ".join(line) for line in tags]}
