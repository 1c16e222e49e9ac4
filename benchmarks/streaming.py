"""The memory of the driver and of a worker, and their time, with ten times the words.

python -m benchmarks.streaming [annotate] [score] [attend]

The text is the English Web Treebank, repeated under new ids, or the parsed corpus that
CUEBANK_CORPUS names. GPT-2 would take a working day, so the predictors need no language model, and
`attend` runs the smallest one that it can.
"""

import os
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.compute as pc

import cuebank
from benchmarks.harness import PUBLIC_DATA, figure, heading, quantity, use_one_core
from cuebank.pipeline.parsed import Parsed
from cuebank.storage.corpus import Corpus, open_corpus, part_name, read_part, seal, write_part
from cuebank.storage.files import locate

WORDS = (1_000_000, 10_000_000)
OPTIONS = {
    "annotate": ["-p", "length", "-p", "site"],
    "score": ["-p", "relret@recency", "--skip-bad-rows"],
    "attend": ["--max-lag", "8"],
}
KNOWN_TOKENS = 300


def corpus_of(words: int, base: Corpus, folder: Path) -> Path:
    parts = []
    for number, part in enumerate(cycle(base.parts)):
        parsed = Parsed.of(pa.concat_tables(read_part(base.root, part)))
        lengths = (parsed.word[parsed.starts[1:] - 1] + 1).cumsum()
        sentences = min(int(lengths.searchsorted(words)) + 1, len(lengths))
        tokens = parsed.tokens[: parsed.starts[sentences]]
        ids = pc.binary_join_element_wise(str(number), tokens["article_id"], ":")
        tokens = tokens.set_column(0, tokens.schema.field(0), ids)
        parts.append(write_part(locate(folder / part_name(number)), tokens))
        if (words := words - lengths[sentences - 1]) <= 0:
            break
    seal(locate(folder), parts, {"sentences_spaced_by_rule": 0})
    return folder


def small_model(folder: Path) -> Path:
    """GPT-2 with one head, a short context and a few tokens, whose prediction is then cheap."""
    import tokenizers
    import transformers

    tokens = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    known = [*tokens.convert_ids_to_tokens(range(KNOWN_TOKENS - 2)), "other", tokens.bos_token]
    model = tokenizers.models.WordLevel({token: n for n, token in enumerate(known)}, "other")
    (
        tokenizer := tokenizers.Tokenizer(model)
    ).pre_tokenizer = tokens.backend_tokenizer.pre_tokenizer
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token=tokens.bos_token
    ).save_pretrained(folder)
    ends = dict.fromkeys(("bos_token_id", "eos_token_id"), KNOWN_TOKENS - 1)
    config = transformers.GPT2Config(
        vocab_size=KNOWN_TOKENS, n_positions=128, n_layer=1, n_head=1, n_embd=8, **ends
    )
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return folder


def measure(arguments: list[object], log: Path) -> tuple[float, float, float]:
    """The peak megabytes of the driver and of its one worker, and the CPU time of both."""
    line = [sys.executable, "-m", "cuebank", *map(str, arguments), "--workers", "1"]
    peaks, seconds = {}, {}
    with log.open("w") as said, psutil.Popen(line, stdout=said, stderr=said) as driver:
        while driver.poll() is None:
            with suppress(psutil.Error, OSError, StopIteration):
                for process in (driver, *driver.children(recursive=True)):
                    status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
                    peak = next(row for row in status if row.startswith("VmHWM"))
                    peaks[process.pid] = int(peak.split()[1]) / 1000
                    seconds[process.pid] = sum(process.cpu_times()[:2])
            time.sleep(0.3)
    if driver.returncode:
        raise RuntimeError(log.read_text())
    return peaks.pop(driver.pid), max(peaks.values()), sum(seconds.values())


def main(folder: Path, wanted: list[str]) -> None:
    if not (given := os.getenv("CUEBANK_CORPUS")):
        if not (treebank := PUBLIC_DATA / "ud-english-ewt").exists():
            figure("not measured", "no corpus")
            return
        cuebank.parse(treebank, given := folder / "treebank", workers=0)
    for name in wanted:
        options = OPTIONS[name]
        if name == "attend":
            options = [*options, "--model", small_model(folder / "model")]
        heading(f"{name} on a corpus, with one worker")
        found = []
        for words in WORDS:
            corpus = corpus_of(words, open_corpus(given), folder / f"{name}-{words}")
            found.append(measure([name, corpus, *options, "-o", f"{corpus}-out"], folder / "log"))
            shown = "driver {:,.0f} MB, worker {:,.0f} MB, {:,.1f} CPU-s".format(*found[-1])
            size = sum(file.stat().st_size for file in Path(f"{corpus}-out").glob("part-*"))
            figure(f"{words:,} words", shown + (f", {size / 1e6:.0f} MB written" if size else ""))
        for what, small, large in zip(("driver", "worker", "time"), *found, strict=True):
            quantity(f"ten times the words: {what}", large / small)


if __name__ == "__main__":
    use_one_core()  # or threads that wait for each other would count as work
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] or list(OPTIONS))
