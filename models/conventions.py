"""Named bundles of the choices that papers leave unsaid."""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, get_args, get_type_hints

from cuebank.errors import InputError, listing, suggestion

Tagging = Literal["sentence", "prefix"]
TAGGINGS = get_args(Tagging)
MOST_WEIGHT = 1000
TEXT_CHOICES = ("typography", "markup", "spacing")  # how typed text becomes what is scored
_RANGES = {
    "actr_decay": (0, 5),
    "actr_strength": (0, 20),
    "actr_penalty": (0, 20),
    "actr_noise": (0, 2),
    "actr_threshold": (-20, 20),
}


@dataclass(frozen=True)
class Convention:
    """The defaults are Parker's. docs/reference/scoring.md explains each choice."""

    name: str
    start_token: bool = False
    case: Literal["keep", "lower"] = "keep"
    typography: Literal["plain", "keep"] = "plain"
    markup: Literal["remove", "keep"] = "remove"
    spacing: Literal["natural", "keep"] = "natural"
    precision: Literal["float32", "float16"] = "float32"
    cue_piece: Literal["last", "first"] = "last"
    logarithm: Literal["bits", "nats"] = "bits"
    piece_pooling: Literal["sum", "mean", "max"] = "sum"
    head_pooling: Literal["mean", "sum"] = "mean"
    entropy_over: Literal["words", "pieces"] = "words"
    entropy_self: Literal["drop", "keep"] = "drop"
    entropy_renormalise: bool = False
    nae_over: Literal["words", "pieces"] = "words"
    count_start: bool = False
    word_value: Literal["cue", "sum", "max"] = "cue"
    context_pieces: int = 0
    surprisal: Literal["plain", "corrected"] = "plain"
    folds: Literal["sentences", "words"] = "sentences"
    position_terms: bool = True
    tagging: Tagging = "sentence"
    grammar_weight: float = 0.4
    lexical_weight: float = 0.6
    agreement_weight: float = 0.0
    actr_decay: float = 0.5
    actr_strength: float = 1.5
    actr_penalty: float = 0.25
    actr_noise: float = 0.2
    actr_factor: float = 0.2
    actr_threshold: float = -1.5
    actr_age: float = 1.0
    actr_pace: float = 0.0

    def __post_init__(self) -> None:
        if not self.actr_age + self.actr_pace > 0:
            raise InputError(
                "actr_age and actr_pace cannot both be 0, because ACT-R needs some time to have "
                "passed since a word was read."
            )

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Convention":
        """The convention of a stored result. One that names no text choices kept text as typed."""
        kept: dict[str, Any] = dict.fromkeys(TEXT_CHOICES, "keep")
        return cls(**{**kept, **record})

    @property
    def per_nat(self) -> float:
        return 1 / math.log(2) if self.logarithm == "bits" else 1.0

    def record(self, *, actr: bool = False) -> dict[str, Any]:
        """The precision is kept only if changed, and so are ACT-R's parameters unless `actr`."""
        return {
            choice: value
            for choice, value in asdict(self).items()
            if (choice != "precision" and (actr or not choice.startswith("actr_")))
            or value != getattr(Convention, choice)
        }


CONVENTIONS = {
    convention.name: convention
    for convention in (
        Convention("parker"),
        Convention("ryu-lewis-2021", entropy_over="pieces", entropy_self="keep"),
        Convention("ryu-lewis-2025", entropy_over="pieces", entropy_renormalise=True),
        Convention(
            "timkey-linzen",
            case="lower",
            cue_piece="first",
            logarithm="nats",
            entropy_over="pieces",
            entropy_self="keep",
        ),
        Convention(
            "oh-schuler",
            start_token=True,
            head_pooling="sum",
            entropy_over="pieces",
            nae_over="pieces",
            count_start=True,
            word_value="sum",
        ),
        Convention(
            "pimentel-meister",
            start_token=True,
            logarithm="nats",
            surprisal="corrected",
            folds="words",
            position_terms=False,
        ),
        Convention("running-text", start_token=True, surprisal="corrected"),
    )
}
DEFAULT_CONVENTION = CONVENTIONS["parker"]
_ON_TEXTS: dict[str, dict[str, Any]] = {
    "ryu-lewis-2025": {"context_pieces": 30, "word_value": "max"}
}

# These decide what the model reads, so a store of its attention cannot change them afterwards.
INPUT_CHOICES = ("start_token", "case", "precision", *TEXT_CHOICES)

_CHOICES = {name: kind for name, kind in get_type_hints(Convention).items() if name != "name"}
_NUMBER = re.compile(r"[-+]?(\d*\.)?\d+([eE][-+]?\d+)?")
SWITCH = {"yes": True, "no": False, "true": True, "false": False, "1": True, "0": False}


def resolve_convention(
    name: str | None,
    choices: Mapping[str, str | float] | None = None,
    default: Convention = DEFAULT_CONVENTION,
    *,
    texts: bool = False,
) -> Convention:
    """A named convention with some of its choices overridden, for stimuli or for `texts`.

    >>> resolve_convention("parker", {"start-token": "yes"}).start_token
    True
    """
    if name is not None and name.lower() not in CONVENTIONS:
        raise InputError(f"There is no convention '{name}'. {suggestion(name, CONVENTIONS)}")
    overrides: dict[str, Any] = {}
    if texts:
        name = name or "running-text"
        overrides = {"tagging": "prefix", **_ON_TEXTS.get(name.lower(), {})}
    for given, value in (choices or {}).items():
        choice = given.strip().lower().replace("-", "_")
        if choice not in _CHOICES:
            raise InputError(
                f"A convention has no choice '{given}'. {suggestion(choice, _CHOICES)}"
            )
        overrides[choice] = _value(choice, str(value).strip())
    return replace(default if name is None else CONVENTIONS[name.lower()], **overrides)


def as_typed(value: object) -> str:
    """A choice's value, as `--set` takes it."""
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def _value(choice: str, text: str) -> str | float:
    if _CHOICES[choice] is int:
        if re.fullmatch(r"[0-9]{1,6}", text):
            return int(text)
        raise InputError(f"'{choice}' cannot be '{text}'. Give a whole number, or 0 for no limit.")
    if _CHOICES[choice] is float:
        least, most = _RANGES.get(choice, (0, MOST_WEIGHT))
        plain = text.replace(",", ".").replace("−", "-")
        if _NUMBER.fullmatch(plain) and least <= float(plain) <= most:
            return float(plain)
        raise InputError(f"'{choice}' cannot be '{text}'. Give a number from {least} to {most}.")
    options = get_args(_CHOICES[choice])
    accepted = {option: option for option in options} or SWITCH
    if text.lower() not in accepted:
        raise InputError(
            f"'{choice}' cannot be '{text}'. Choose from: {listing(options or ('yes', 'no'))}."
        )
    return accepted[text.lower()]
