"""The three transparent retrievers, tagging included, against a transformers loop over GPT-2."""

import warnings
from importlib.resources import files

from benchmarks import ceilings
from benchmarks.harness import cpu_seconds, figure, heading, quantity, use_one_core

MODEL = "openai-community/gpt2"
PREDICTORS = ["relret@grammar", "relret@lexical", "relret@mixed"]
LOOPED = 5  # the loop is timed on one sentence in so many


def main() -> None:
    import pandas as pd
    import torch
    import transformers

    import cuebank
    from cuebank.models.roles import read_marks
    from cuebank.pipeline.weights.trained import find_trained

    warnings.simplefilter("ignore")
    transformers.logging.disable_progress_bar()
    items = pd.read_csv(str(files("cuebank.jobs") / "bundled" / "yue-hale-items.csv"))
    every = [" ".join(read_marks(sentence)[0]) for sentence in items["sentence"]]
    sentences = every[::LOOPED]
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, attn_implementation="eager")

    @torch.inference_mode()
    def loop() -> None:
        for sentence in sentences:
            model(tokenizer(sentence, return_tensors="pt").input_ids, output_attentions=True)

    def ours() -> None:
        cuebank.score(items, PREDICTORS, workers=0)

    ours()  # loads the models
    seconds = cpu_seconds({"loop": loop, "ours": ours}, rounds=2)
    rates = len(sentences) / seconds["loop"], len(items) / seconds["ours"]
    heading(f"Scoring {len(items)} sentences ({', '.join(PREDICTORS)}), models already loaded")
    figure("a transformers loop over sentences", f"{rates[0]:,.1f} sentences a CPU-second")
    figure("cuebank.score, tagging included", f"{rates[1]:,.1f} sentences a CPU-second")
    quantity("against the loop", rates[1] / rates[0])
    tagger, ids = find_trained("supertagger", None).load(), tokenizer(every).input_ids
    encoder = tagger.layer * ceilings.GPT2_LAYER * ceilings.distinct_prefixes(ids)
    tagging = sum(tensor.size for tensor in tagger.weights.values()) * sum(map(len, ids))
    ceilings.against_products(seconds["ours"], encoder + tagging)


if __name__ == "__main__":
    use_one_core()
    main()
