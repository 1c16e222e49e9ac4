"""A sentence at a time through transformers, sharing no code with cuebank."""

from contextlib import ExitStack, contextmanager
from functools import cache, partial

import numpy as np
import torch
import transformers

GPT2 = "openai-community/gpt2"
S = "The banker that the barber praised climbed the mountain."


@cache
def load(name):
    model = transformers.AutoModelForCausalLM.from_pretrained(
        name, attn_implementation="eager", dtype=torch.float32
    )
    return transformers.AutoTokenizer.from_pretrained(name), model.eval()


@contextmanager
def masked(name, term):
    """Within the block, `term(layer, head, query, key)` is added to each attention logit."""

    def add(layer, _, given, named):
        mask, heads = named["attention_mask"], model.config.num_attention_heads
        shape = (heads, *mask.shape[2:])
        terms = [term(layer, h, q, k) if k <= q else 0.0 for h, q, k in np.ndindex(shape)]
        return given, named | {"attention_mask": mask + torch.tensor(terms).float().view(shape)}

    _, model = load(name)
    modules = model.named_modules()
    attentions = [
        one for path, one in modules if path.endswith((".attn", ".self_attn", "attention"))
    ]
    with ExitStack() as stack:
        for layer, one in enumerate(attentions):
            hook = one.register_forward_pre_hook(partial(add, layer), with_kwargs=True)
            stack.enter_context(hook)
        yield


@torch.inference_mode()
def at_cue(words, name=GPT2, start=False):
    """The last word's attention over (layer, head, word), and its surprisal in bits."""
    tokenizer, model = load(name)
    pieces = [
        tokenizer(f" {word}" if at else word, add_special_tokens=False, split_special_tokens=True)
        for at, word in enumerate(words)
    ]
    pieces = [word.input_ids for word in pieces]
    if start:
        pieces.insert(0, [tokenizer.bos_token_id])
    ids = [piece for word in pieces for piece in word]
    output = model(torch.tensor([ids]), output_attentions=True)
    row = torch.stack(output.attentions)[:, 0, :, -1].double()
    by_word = torch.stack([part.sum(-1) for part in row.split(list(map(len, pieces)), -1)], -1)
    logs = output.logits[0].log_softmax(-1)
    nats = -sum(logs[at - 1, ids[at]].item() for at in range(len(ids) - len(pieces[-1]), len(ids)))
    return by_word[..., int(start) :].numpy(), nats / np.log(2)
