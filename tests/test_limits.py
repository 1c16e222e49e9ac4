"""Each limit in docs/reference/limits.md is stated there, and input past it is refused."""

import gzip
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from capped import ACCEPTED, capped
from corpus_sources import page

from cuebank import limits
from cuebank.jobs.service import cron, planning
from cuebank.models.grammar import categories
from cuebank.models.parsing import cleaning
from cuebank.models.regression.designs import design, outcomes
from cuebank.models.regression.formulas import expressions, formula, hypotheses, terms, variables
from cuebank.pipeline import language, selections
from cuebank.pipeline.commands.loo.settings import MOST_FITS
from cuebank.pipeline.commands.loo.stage import MOST_OWN_EFFECTS
from cuebank.pipeline.commands.power.settings import MOST_SIZES
from cuebank.pipeline.commands.power.stage import MOST_CROSSED_CELLS, MOST_ROWS
from cuebank.pipeline.commands.sites import drawing
from cuebank.pipeline.streaming import long_table
from cuebank.pipeline.studies.atlas import checks as atlas
from cuebank.pipeline.studies.compare.design import MOST_CONDITIONS, MOST_CONTRASTS
from cuebank.pipeline.studies.compare.predictors import MOST_PREDICTORS
from cuebank.pipeline.studies.reading import search
from cuebank.storage import inputs, sentences
from cuebank.storage.attention import room
from cuebank.storage.settings import toml
from cuebank.storage.sources import article, wikitext
from cuebank.storage.tables import limits as table_limits
from cuebank.storage.tables import xlsx
from cuebank.storage.trials import ibex_rows

STATED = {
    "`--search` in `reading`": [search.MOST_COLUMNS],
    "A sentence": [limits.MOST_WORDS, limits.LONGEST_SENTENCE],
    "A word": [limits.LONGEST_WORD],
    "A sentence that is tagged": [sentences.MOST_TOKENS],
    "A stimulus that a language model reads": [language.MOST_PIECES],
    "A CCG category": [categories.LONGEST, categories.DEEPEST],
    "A predictor, or a list of heads": [selections.LONGEST_NAME],
    "A formula": [
        formula.LONGEST,
        formula.DEEPEST,
        expressions.MOST_OPERATIONS,
        variables.HIGHEST_DEGREE,
    ],
    "A cumulative outcome": [outcomes.MOST_CATEGORIES],
    "The hypotheses about a factor": [hypotheses.LONGEST],
    "A factor": [design.MOST_LEVELS],
    "Fixed effects": [terms.MOST_COEFFICIENTS],
    "Effects that vary by group": [design.MOST_EFFECTS, design.MOST_CORRELATIONS],
    "A design matrix": [design.MOST_CELLS],
    # The next five are tried in storage/tables.
    "An experiment in `compare`": [MOST_CONDITIONS, MOST_CONTRASTS, MOST_PREDICTORS],
    "`loo`": [MOST_FITS, MOST_OWN_EFFECTS],
    "`power`": [MOST_SIZES, MOST_SIZES, MOST_ROWS, MOST_CROSSED_CELLS],
    "A cell of a table": [table_limits.LONGEST_CELL],
    "A table's width": [table_limits.MOST_COLUMNS],
    "A row of raw Ibex or PCIbex results": [ibex_rows.MOST_COLUMNS, table_limits.LONGEST_CELL],
    "A table's rows times its columns": [table_limits.ALWAYS_SPANNED, table_limits.MOST_SPARSENESS],
    "A compressed file, a workbook, an R file or Parquet, unpacked": [
        inputs.ALWAYS_UNPACKED,
        inputs.MOST_GROWTH,
    ],
    "An `.xlsx` output": [xlsx.MOST_ROWS, xlsx.MOST_COLUMNS, xlsx.LONGEST_CELL],
    "A job file, or the file of clusters": [toml.LARGEST_FILE, toml.DEEPEST],
    "A job with its sweeps spelt out": [planning.MOST_STEPS],
    "A schedule's expression": [cron.LONGEST_CRON],
    "An attention store": [room.LARGEST_GB],
    "A query of a store, as a plot or a data frame": [long_table.MAX_ROWS],
    "The values that an analysis of an atlas holds constant": [atlas.MOST_VALUES],
    "The conditions of matched sites": [drawing.MOST_CONDITIONS],
    "A page, article or paragraph, unpacked": [article.LONGEST_ARTICLE],
    "A page's markup": [wikitext.MOST_OPEN],
    "A run without spaces": [cleaning.LONGEST_WORD],
}

SETUP = """
import numpy as np, pandas as pd, cuebank
from cuebank import annotate, attend, explain, fit, heads, parse, run, schedule, score, supertag
from cuebank.models.grammar.categories import parse_category
from cuebank.models.language import hub, reader
from cuebank.models.parsing.cleaning import tidy
from cuebank.models.regression.designs.design import Specification, build_design
from cuebank.storage.sources.wikitext import strip_markup
import cuebank.jobs.service.driver

def items(*sentences):
    return pd.DataFrame({"sentence": sentences})

def model(formula, rows=3000):
    random = np.random.default_rng(0)
    columns = {f"{kind}{n}": values for n in range(30) for kind, values in (
        ("x", random.normal(size=3000)), ("f", random.choice(["a", "b"], 3000)))}
    data = pd.DataFrame(columns | {"many": (np.arange(3000) % 150).astype(str)})
    data = data.assign(y=random.normal(size=3000), each=data.index.astype(str))
    if rows > 3000:
        data = data[["y", "many", "f1", "f2"]].sample(rows, replace=True, random_state=0)
    build_design(data, Specification(formula))

def names(kind, joint, count):
    return joint.join(f"{kind}{n}" for n in range(count))

hub.load_tokenizer(hub.describe_model("openai-community/gpt2"))
accents = "a" + "\\u0301\\u0316" * 300_000
"""
WORDS, WORD = "10,000", "limit (is|of) 1,000"
REFUSED = {
    "score(items('a ' * 50_000 + '{cue:b}'), 'entropy@uniform')": WORDS,
    "score(items(('a' * 900 + ' ') * 120 + '{cue:b}'), 'entropy@uniform')": "100,000",
    "score(items('a {cue:b} ' + accents[:90_000]), 'entropy@uniform')": WORD,
    "score(items('a b').assign(cue=accents[:90_000]), 'entropy@uniform')": WORD,
    "score(items('the dog, ' * 400 + '{cue:b}'), 'entropy@grammar')": "for tagging is 1,000",
    "annotate(items('the dog, ' * 400 + '{cue:b}'), 'entropy@grammar')": "for tagging is 1,000",
    "score(items('a ' * 2000 + '{cue:b}'), 'surprisal')": "limit is 1024",
    "explain('a ' * 10**6 + '{cue:b}')": WORDS,
    "annotate('word.txt', 'surprisal', output='out.csv')": WORD,
    "attend('word.txt', 'out')": WORD,
    "supertag('word.txt')": "100,000",
    "supertag('corpus.txt')": f"line 1.*{WORDS}",
    "supertag('marks.txt')": "for tagging is 1,000",
    "supertag('long.conllu', from_trees=True)": "for tagging is 1,000",
    "heads('endless.conllu')": f"line 1.*{WORDS}",
    "parse('endless.conllu', 'parsed', workers=0)": f"line 1.*{WORDS}",
    "parse('dump.xml.gz', 'parsed', workers=0)": "page 1 has more than 20,000,000",
    "parse('lines.txt.gz', 'parsed', workers=0)": "line 1: more than 20,000,000",
    "parse('cell.parquet', 'parsed', workers=0)": "unpack to 250 MB",
    "parse('repeated.parquet', 'parsed', workers=0)": "row 1: it has more than 20,000,000",
    "parse_category('N/' * 10**6 + 'N')": "200 characters",
    "parse_category('(' * 90 + 'N' + ')' * 90)": "20 levels",
    "score(items('a {cue:b}'), 'entropy@' + '0-11,' * 10**6)": "20,000",
    "score(items('a {cue:b}'), 'entropy@0-99999999')": "not a head",
    "score(items('a {cue:b}'), 'entropy@0-999999')": "layers run from 0 to 11",
    "model('y ~ ' + 'x1 + ' * 10**6)": "5,000 characters",
    "model('y ~ ' + '(' * 2000 + 'x1' + ')' * 2000)": "20 brackets",
    "model('y ~ ' + 'log(' * 900 + 'x1' + ')' * 900)": "20 brackets",
    "model('y ~ ' + names('x', '*', 30))": "1,000 coefficients",
    "model('y ~ (' + names('x', '+', 30) + ')**9')": "1,000 coefficients",
    "model('y ~ ' + names('f', ':', 30))": "1,000 coefficients",
    "model('y ~ I(' + 'x1 + ' * 900 + '1)')": "100 operations",
    "model('y ~ ' + ':'.join(f'poly(x{n}, 12)' for n in range(9)))": "1,000 coefficients",
    "Specification('y ~ f', coding={'f': 'a: b - c;' * 10**6})": "20,000 characters",
    "model('y ~ each')": "may have at most 200",
    "model('y ~ (many * f1 || f2)')": "200 random effects",
    "model('y ~ (many | f2)')": "1,000 correlations",
    "model('y ~ many * f1 * f2', rows=400_000)": "200,000,000 cells",
    "run('large.toml')": "1,000,000 bytes",
    "run('lists.toml')": "20 deep",
    "run('keys.toml')": "20 deep",
    "run('sweeps.toml')": "1,000 stages",
    "run('twins.toml')": "two fits",
    "run('urls.toml')": "not a key",
    "schedule('sweeps.toml', '1,' * 10**6 + '1 * * * *')": "500 characters",
    "attend('corpus.txt', 'out')": "limit is 100 GB.*--max-lag.*CUEBANK_STORE_GB",
}
TAKEN = [
    "score(items('{target:a} ' + 'a ' * 9998 + '{cue:b}'), ['step_emd@recency', 'nae@uniform'])",
    "model('y ~ (' + names('x', '+', 8) + ')^99')",
    "model('y ~ ' + names('f', '*', 7))",
    "model('y ~ ' + '+'.join(['x1'] * 1600))",
    "assert tidy(accents) == 'overlong_0'",
    *(
        f"assert strip_markup({opening!r} * 100_000)[1] == {{'unreadable page': 1}}"
        for opening in ("{{a|", "[[a|", "<a ", "<b>", "<math>", "[http://a ")
    ),
]


def flat_tree(words):
    return "".join(f"{n}\ta\t_\t_\t_\t_\t{int(n > 1)}\tdep\t_\t_\n" for n in range(1, words + 1))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    study = '[stimuli]\npath = "a"\n[score]\npredictors = "length"\n'
    sweeps = "".join(f"sweep.{key} = {list(range(999))}\n" for key in ("seed", "draws", "tune"))
    files = {
        "word.txt": "a" * 30_000 + "\u0301\u0316" * 300_000,
        "corpus.txt": "The dog barked. " * 100_000,
        "marks.txt": "(a), " * 400,
        "long.conllu": flat_tree(9000),
        "endless.conllu": flat_tree(50_000),
        "lists.toml": "a = " + "[" * 400_000,
        "keys.toml": "a." * 400_000 + "a = 1",
        "sweeps.toml": f'[[stage]]\nname = "a"\ncommand = "fit"\n{sweeps}',
        "twins.toml": study + '[[fit]]\nname = "a"\nformula = ""\n' * 10_000,
        "urls.toml": f'{study}a = "{"a://" * 100_000}{":" * 400_000}"',
    }
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    with (folder / "large.toml").open("wb") as sparse:
        sparse.truncate(2 * 10**9)
    opening = "<mediawiki>" + page(1, "A", "\0").partition("\0")[0]
    gigabyte = gzip.compress(b"a" * 10**6) * 1000
    (folder / "dump.xml.gz").write_bytes(gzip.compress(opening.encode()) + gigabyte)
    (folder / "lines.txt.gz").write_bytes(gigabyte)
    for name, rows, megabytes in (("cell", 1, 250), ("repeated", 25, 21)):
        texts = pa.DictionaryArray.from_arrays([0] * rows, ["a" * megabytes * 10**6])
        table, file = pa.table({"id": ["1"] * rows, "text": texts}), folder / f"{name}.parquet"
        pq.write_table(table, file, compression="zstd", store_schema=False, write_statistics=False)
    return folder


@pytest.mark.slow
def test_input_past_a_limit_is_refused_and_input_near_one_is_taken(folder):
    cases = {case: case for case in [*REFUSED, *TAKEN]}
    outcomes = capped(cases, setup=SETUP, folder=folder)
    wanted = REFUSED | dict.fromkeys(TAKEN, f"^{ACCEPTED}$")
    wrong = {c: said for c, said in outcomes.items() if not re.search(wanted[c], said, re.DOTALL)}
    assert wrong == {}
    assert max(map(len, outcomes.values())) < 1000
    assert not [*folder.glob("out*"), *folder.glob("runs")]


def test_the_page_states_each_limit_as_the_code_has_it():
    text = (Path(__file__).parents[1] / "docs/reference/limits.md").read_text("utf-8")
    rows = re.findall(r"^\| (.+?) \| (\d.*?) \|", text, re.MULTILINE)
    assert {
        what: [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", limit)]
        for what, limit in rows
    } == STATED
