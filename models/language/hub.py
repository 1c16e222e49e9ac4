"""Finding, loading and calling a model. No other module touches transformers or the hub."""

import hashlib
import inspect
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from fnmatch import fnmatch
from functools import cached_property, lru_cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import huggingface_hub
import safetensors
import torch
import transformers
from huggingface_hub.constants import HF_HUB_CACHE
from torch import Tensor
from transformers.activations import NewGELUActivation
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
from transformers.pytorch_utils import Conv1D

from cuebank.errors import InputError, announce_download
from cuebank.mirror import mirrored
from cuebank.models.language.info import DEFAULT_MODEL, ModelInfo, WeightingUnavailable
from cuebank.models.language.linear import Linear, prefers_onednn, transposed_in_place
from cuebank.models.language.tuned import Attend
from cuebank.models.language.weighting import Parts
from cuebank.models.language.word_marks import WordMarks, find_word_marks

_INDEX = "model.safetensors.index.json"
# Weights only as safetensors, and no code: a pickle or a model's own module could run anything.
_FILES = ["config.json", "model*.safetensors", _INDEX, "tokenizer*.json",
          "tokenizer.model", "vocab.json", "vocab.txt", "merges.txt", "special_tokens_map.json",
          "added_tokens.json"]  # fmt: skip
_ONLY_SAFETENSORS = (
    "Only safetensors are loaded: save it with transformers' save_pretrained, and give that folder."
)
_POSITION_LIMITS = ("max_position_embeddings", "max_seq_len", "seq_length")
_UNSTATED_LIMIT = 2048
# Past these lengths a model masks or rotates differently, which the tree pass does not imitate.
_LOCAL_LIMITS = ("sliding_window", "window_size", "attention_chunk_size",
                 "original_max_position_embeddings")  # fmt: skip

_PROJECTIONS = ("attn.c_proj", ".o_proj", ".out_proj", "attention.dense", "attn.dense")

_TREE = "cuebank_tree"

# The first weights of this matrix in GPT-2 small, which tell it from other models of its shape.
_GPT2_MATRIX = "h.4.attn.c_attn.weight"
_GPT2_WEIGHTS = (0.054233, 0.103688, -0.120269, 0.224129, 0.072134, -0.104753, -0.098124, -0.036319)


def describe_model(name: str) -> ModelInfo:
    """Check that a hub name or a folder holds a causal model, fetching it on first use."""
    if "://" in name:
        revision = _digest(folder := mirrored(name, _FILES))
    elif (folder := Path(name).expanduser()).is_dir():
        name, revision = str(folder.resolve()), _digest(folder)
    else:
        folder = _snapshot(name, None)
        revision = folder.name
    if not any(folder.glob("*.safetensors")):
        raise InputError(f"The model '{name}' has no .safetensors file. {_ONLY_SAFETENSORS}")
    with _loading(name):
        for weights in folder.glob("*.safetensors"):  # a cut file must fail before work begins
            with safetensors.safe_open(weights, "np"):
                pass
        full_config = _plain_config(name, folder)
    config, kinds = full_config.get_text_config(), full_config.architectures or []
    if not _is_causal(full_config) or not getattr(config, "num_attention_heads", None):
        raise InputError(
            f"The model '{name}' is a {(kinds or [config.model_type])[0]}, not a causal language "
            f"model with attention. Choose one that reads left to right, such as {DEFAULT_MODEL}."
        )
    limits = [getattr(config, limit, None) for limit in _POSITION_LIMITS]
    info = ModelInfo(
        name=name,
        revision=revision,
        family=config.model_type,
        layers=config.num_hidden_layers,
        heads=config.num_attention_heads,
        width=config.hidden_size,
        vocabulary=config.vocab_size,
        max_pieces=next(filter(None, limits), _UNSTATED_LIMIT),
    )
    return replace(info, is_lookalike=info.is_gpt2_small and not _has_gpt2s_weights(folder))


def _has_gpt2s_weights(folder: Path) -> bool:
    """A copy counts, even in half precision. A model that was trained anew or further does not."""
    for file in folder.glob("*.safetensors"):
        with safetensors.safe_open(file, "np") as weights:
            names = {_GPT2_MATRIX, f"transformer.{_GPT2_MATRIX}"} & set(weights.keys())
            if not names:
                continue
            name = min(names)
            kind = weights.get_slice(name).get_dtype()
        # torch maps the whole file a second time, but NumPy has no bfloat16.
        with safetensors.safe_open(file, "pt" if kind == "BF16" else "np") as weights:
            found = weights.get_slice(name)[:1].flatten()[: len(_GPT2_WEIGHTS)].tolist()
        return all(map(partial(math.isclose, rel_tol=0.005), found, _GPT2_WEIGHTS))
    return False


def _is_causal(config: Any) -> bool:
    """Whether transformers loads it as a causal model, and its weights were trained as one."""
    causal_class = MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(config.model_type)
    if causal_class is None:
        return False
    endings: tuple[str, ...] = (causal_class, "ForCausalLM", "LMHeadModel")
    if not config.is_encoder_decoder:
        endings += ("ForConditionalGeneration",)  # a causal model that can also take images
    return not config.architectures or any(kind.endswith(endings) for kind in config.architectures)


class Tokenizer:
    def __init__(self, info: ModelInfo) -> None:
        with _loading(info.name):
            loaded = transformers.AutoTokenizer.from_pretrained(
                _folder(info), trust_remote_code=False
            )
        if not loaded.is_fast:
            raise InputError(
                f"The tokenizer of '{info.name}' does not say which characters each token covers, "
                "so tokens cannot be matched to words. Choose a model that has a tokenizer.json."
            )
        self._name, self._backend = info.name, loaded.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True  # a literal <|endoftext|> is ordinary text
        starts = (loaded.bos_token_id, loaded.eos_token_id, loaded.cls_token_id)
        self.start_id: int | None = next((start for start in starts if start is not None), None)
        self.end_id: int | None = loaded.eos_token_id

    @cached_property
    def word_marks(self) -> WordMarks:
        """Raises InputError if the tokens do not show where one word ends and the next begins."""
        return find_word_marks(self._backend, self._name)

    def encode(self, texts: Sequence[str]) -> list[tuple[list[int], list[tuple[int, int]]]]:
        """Each text's token ids and their character offsets."""
        encodings = self._backend.encode_batch(list(texts), add_special_tokens=False)
        return [(encoding.ids, encoding.offsets) for encoding in encodings]


load_tokenizer = lru_cache(maxsize=4)(Tokenizer)


class Network:
    """A model's weights, with its own forward pass and one over a prefix tree."""

    def __init__(self, info: ModelInfo) -> None:
        with _loading(info.name):
            model, report = transformers.AutoModelForCausalLM.from_pretrained(
                _folder(info),
                attn_implementation="eager",  # the fused kinds return no weights
                dtype=torch.float32,
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        if missing := sorted(report["missing_keys"]):
            raise InputError(f"The model '{info.name}' lacks weights, such as {missing[0]}.")
        # transformers calls a custom attention function with the module, and little else of ours.
        self._current_pass = SimpleNamespace(attention=None)
        for module in list(model.modules()):
            module.cuebank_pass = self._current_pass
            for child_name, child in module.named_children():
                setattr(module, child_name, _faster_equivalent(child))
        self._model, self._layers = model.eval(), info.layers
        self.output_layer = model.get_output_embeddings()
        config = model.config.get_text_config()
        stated = config.to_dict() | (getattr(config, "rope_parameters", None) or {})
        self.tree_limit = min(filter(None, map(stated.get, _LOCAL_LIMITS)), default=info.max_pieces)

    def move_to(self, device: torch.device) -> None:
        self._model.to(device)

    def rounded_differently(self, seed: int) -> AbstractContextManager[Any]:
        """Within the block, the embeddings are changed at random in their last binary digits."""
        generator = torch.Generator().manual_seed(seed)

        def disturb(_module: Any, _ids: Any, embeddings: Tensor) -> Tensor:
            noise = torch.randn(embeddings.shape, generator=generator).to(embeddings.device)
            return embeddings * (1 + noise * torch.finfo(embeddings.dtype).eps)

        return self._model.get_input_embeddings().register_forward_hook(disturb)

    def plain(self, ids: Tensor) -> tuple[Sequence[Tensor], Tensor]:
        """One text's attention by layer, as (1, head, query, key), and its logits."""
        output = self._model(input_ids=ids[None], output_attentions=True, use_cache=False)
        return output.attentions or (), output.logits[0]

    def over_tree(self, ids: Tensor, positions: Tensor, attention: Attend) -> Tensor:
        """The last hidden state of every node."""
        self._current_pass.attention = attention
        self._model.config._attn_implementation = _TREE
        try:
            return self._model.base_model(
                input_ids=ids[None], position_ids=positions[None], use_cache=False
            ).last_hidden_state[0]
        finally:
            self._model.config._attn_implementation = "eager"
            self._current_pass.attention = None

    def entering(self, layer: int, look: Callable[[Tensor], None]) -> AbstractContextManager[Any]:
        """Within the block, `look` is shown the states of all nodes as they enter a layer."""
        return self._block(layer).register_forward_pre_hook(lambda _, given: look(given[0][0]))

    @contextmanager
    def resuming(self, layer: int, states: Tensor) -> Iterator[None]:
        """Within the block, no layer below this one runs, and it is given `states` instead."""
        skipped = [self._block(below) for below in range(layer)]
        for block in skipped:
            block.forward = lambda *_, **__: states[None]
        try:
            yield
        finally:
            for block in skipped:
                del block.forward

    def biased(self, layer: int, bias: Callable[[], Tensor]) -> AbstractContextManager[Any]:
        """Within the block, the model's own pass adds `bias` to a layer's mask."""

        def add(block: Any, given: Any, named: Any) -> tuple[Any, Any]:
            call = inspect.signature(block.forward).bind(*given, **named)
            call.arguments["attention_mask"] = call.arguments["attention_mask"] + bias()
            return call.args, call.kwargs

        return self._block(layer).register_forward_pre_hook(add, with_kwargs=True)

    def parts(self, layer: int) -> Parts:
        block = self._block(layer)
        found = (m for name, m in block.named_modules() if name.endswith(_PROJECTIONS))
        if (projection := next(found, None)) is None:
            raise WeightingUnavailable(
                "The weighting :norm cannot find this model's output projection. Use the raw "
                "weights."
            )
        weight = (
            projection.weight.T if isinstance(projection, torch.nn.Linear) else projection.weight
        )
        bias = weight.new_zeros(weight.shape[1]) if projection.bias is None else projection.bias
        return Parts(weight, bias, getattr(block, "ln_2", None))

    def _block(self, layer: int) -> Any:
        """The decoder's, since a model that also takes images has a second stack of layers."""
        modules = self._model.base_model.get_decoder().modules()
        stacks = (module for module in modules if isinstance(module, torch.nn.ModuleList))
        return next(stack for stack in stacks if len(stack) == self._layers)[layer]


def _faster_equivalent(module: Any) -> Any:
    kind: type = type(module)
    if kind is NewGELUActivation:  # the same function, in one step, not eight
        return torch.nn.GELU(approximate="tanh")
    if kind is torch.nn.Linear and prefers_onednn():
        return Linear(module.weight, module.bias)
    if kind is Conv1D and prefers_onednn():
        return Linear(transposed_in_place(module.weight), module.bias)
    return module


def _attend_over_tree(
    module: Any, query: Tensor, key: Tensor, value: Tensor, *_: Any, **options: Any
) -> tuple[Tensor, None]:
    if any(options.get(extra) is not None for extra in ("softcap", "s_aux", "position_bias")):
        raise NotImplementedError("attention is more than a scaled dot product")
    scaling = options.get("scaling") or query.shape[-1] ** -0.5
    with torch.autocast(query.device.type, enabled=False):  # attention is always in float32
        attend = module.cuebank_pass.attention
        return attend(query.float(), key.float(), value.float(), scaling), None


transformers.AttentionInterface.register(_TREE, _attend_over_tree)


def _plain_config(name: str, folder: Path) -> Any:
    """Even when asked for safetensors, transformers unpickles a file that the model points to."""
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    named = [getattr(config, "transformers_weights", None) or "model.safetensors"]
    if (index := folder / _INDEX).exists():
        named += json.loads(index.read_bytes())["weight_map"].values()
    if others := [file for file in named if not file.endswith(".safetensors") and file != _INDEX]:
        raise InputError(f"The model '{name}' keeps weights in {others[0]}. {_ONLY_SAFETENSORS}")
    return config


def _folder(info: ModelInfo) -> Path:
    if "://" in info.name:
        return mirrored(info.name, _FILES)
    return Path(info.name) if Path(info.name).is_absolute() else _snapshot(info.name, info.revision)


def _snapshot(name: str, revision: str | None) -> Path:
    """The cached copy if it is whole, so that work is offline and stays on one revision."""
    fetch = partial(
        huggingface_hub.snapshot_download, name, revision=revision, allow_patterns=_FILES
    )
    with suppress(OSError, ValueError):  # it is not there, or the name cannot be the hub's
        folder = Path(fetch(local_files_only=True))
        if any(folder.glob("*.safetensors")) and (folder / "config.json").exists():
            return folder
    try:
        size = _download_size(name, revision)
        announce_download(f"the language model {name}", size, HF_HUB_CACHE)
        return Path(fetch())
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise InputError(
            f"The model '{name}' is not a folder, and could not be fetched from the Hugging Face "
            f"hub ({type(error).__name__}). Check its name and the connection; the default is "
            f"{DEFAULT_MODEL}."
        ) from error


def _download_size(name: str, revision: str | None) -> int:
    listed = huggingface_hub.list_repo_tree(name, revision=revision, recursive=True)
    files = [entry for entry in listed if isinstance(entry, huggingface_hub.RepoFile)]
    return sum(file.size for file in files if any(fnmatch(file.path, glob) for glob in _FILES))


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(
        {*folder.glob("*.safetensors"), *(p for f in _FILES for p in folder.glob(f))}
    ):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Keep transformers quiet, and turn whatever a bad model folder raises into one message."""
    logging = transformers.utils.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        if "trust_remote_code" in str(error):
            reason = "it needs its own code, which cuebank never runs. Choose another model."
        raise InputError(f"The model '{name}' could not be loaded: {reason}") from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
