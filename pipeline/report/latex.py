"""A report's text, tables and figures as LaTeX that needs only booktabs and graphicx."""

import re
import unicodedata
from math import ceil

from cuebank.pipeline.report.model import Column, Drawing, Table

LINE_LETTERS = 96  # in \small, on a line of 16 cm
COLUMN_GAP = 2  # letters
NARROWEST = 11
PAGE_LINES = 42

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_SPECIAL = {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # after \\ they would be its options
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"$\sim$",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\UseTextSymbol{T1}{\textquotedbl}",
    "−": "$-$",
    "×": r"$\times$",
    "–": r"\textendash{}",
    "’": r"\textquoteright{}",
    "²": "$^2$",
    "≥": r"$\geq$",
}
for _letter in _GREEK:
    _name = unicodedata.name(_letter).split()[-1].replace("LAMDA", "LAMBDA")
    _SPECIAL[_letter] = f"$\\{_name.capitalize() if _letter.isupper() else _name.lower()}$"
_IN_EVERY_FONT = re.compile("[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")
_OTHER_LETTER = r"\cuebankletter"
_DEFINITION = r"""% \cuebankletter{CODE}{LETTER} prints the letter if it can, and [U+CODE] if not.
\protected\gdef\cuebankletter#1#2{{\ifdefined\Umathchar
  \iffontchar\font"#1 #2\else[U+#1]\fi
\else\ifcsname u8:\detokenize{#2}\endcsname
  \def\old{OT1}\expandafter\ifx\csname f@encoding\endcsname\old\fontencoding{T1}\selectfont\fi#2%
\else[U+#1]\fi\fi}}%
"""


def escaped(text: str, *, alone: bool = False) -> str:
    r"""Text that prints as itself. If it must stand `alone`, it uses no macro of ours.

    >>> print(escaped("5% of a_b -- 語", alone=True))
    5\% of a\_b -{}- {[}U+8A9E{]}
    """

    def letter(char: str) -> str:
        if char in _SPECIAL or _IN_EVERY_FONT.match(char):
            return _SPECIAL.get(char, char)
        if alone or not char.isprintable():
            return escaped(f"[U+{ord(char):04X}]")
        return f"{_OTHER_LETTER}{{{ord(char):04X}}}{{{char}}}"

    text = unicodedata.normalize("NFC", re.sub(r"\s+", " ", text))
    return re.sub(r"([-',])(?=\1)", r"\1{}", "".join(map(letter, text)))  # no ligatures


def fragment(latex: str) -> str:
    """With the definition of our one macro, if it is used."""
    return _DEFINITION + latex if _OTHER_LETTER in latex else latex


def _caption(title: str, text: str) -> str:
    """The short form goes to the list of tables, which may be read before our macro is defined."""
    stop = "" if title.endswith((".", "?", "!")) else "."
    caption = escaped(f"{title}{stop} {text}".strip())
    return f"\\caption[{{{escaped(title, alone=True)}}}]{{{caption}}}"


def render_figure(drawing: Drawing, file: str, label: str) -> str:
    size = r"width=\linewidth,height=0.8\textheight,keepaspectratio"
    lines = [
        r"\centering",
        rf"\includegraphics[{size}]{{{file}}}",
        _caption(drawing.title, drawing.caption),
        rf"\label{{{label}}}",
    ]
    return fragment(_float("figure", lines))


def render_table(table: Table, label: str) -> str:
    """Long labels wrap, and a table that would not fit a page goes on in another."""
    columns, widths = table.columns, _wrapped_widths(table.columns)
    alignments = "".join(
        rf"p{{{widths[at] / LINE_LETTERS:.2f}\linewidth}}"
        if at in widths
        else ("r" if column.is_numeric else "l")
        for at, column in enumerate(columns)
    )
    pages: list[list[str]] = [[]]
    lines = 0
    for row in table.rows:
        cells = list(map(str, row))
        height = max([1, *(ceil(1.1 * len(cells[at]) / width) for at, width in widths.items())])
        if (lines := lines + height) > PAGE_LINES and pages[-1]:
            pages.append([])
            lines = height
        pages[-1].append(_row(cells, columns, widths))

    full_caption = _caption(table.title, " ".join([table.context, table.caption, *table.cautions]))
    captions = [rf"{full_caption}\label{{{label}}}"]
    captions += [_caption(f"{table.title}, continued", "")] * (len(pages) - 1)
    header = _row([column.heading for column in columns], columns, widths)
    top = [r"\smallskip", rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}", r"\toprule", header]
    floats = [
        [r"\centering\small", caption, *top, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
        for caption, rows in zip(captions, pages, strict=True)
    ]
    return fragment("".join(_float("table", lines) for lines in floats))


def _float(environment: str, lines: list[str]) -> str:
    body = "".join(f"  {line}\n" for line in lines)
    return f"\\begin{{{environment}}}[htbp]\n{body}\\end{{{environment}}}\n"


def _wrapped_widths(columns: list[Column]) -> dict[int, int]:
    """In letters, for the columns that must be narrowed. Longer text keeps more room."""
    natural = [max(len(str(cell)) for cell in (c.heading, *c.cells)) for c in columns]
    least = [  # a number is never broken, but its heading may be
        max(len(str(cell)) for cell in (*c.heading.split(), *c.cells))
        if c.is_numeric
        else NARROWEST
        for c in columns
    ]
    widths = natural.copy()
    while sum(widths) + COLUMN_GAP * (len(widths) - 1) > LINE_LETTERS:
        if not (yielding := [at for at, width in enumerate(widths) if width > least[at]]):
            break
        widths[max(yielding, key=lambda at: widths[at] ** 2 / natural[at])] -= 1
    return {at: width for at, width in enumerate(widths) if width < natural[at]}


def _row(cells: list[str], columns: list[Column], widths: dict[int, int]) -> str:
    def cell(at: int, text: str) -> str:
        if columns[at].is_numeric:
            latex = re.sub(r"(?<=\d)e(\$-\$|\+)0*(\d+)", _power, escaped(text))
            return f"\\raggedleft {latex}" if at in widths else latex
        if at not in widths:
            return escaped(text)
        parts = re.split(r"(?<=[:,|@/_])(?=\S)|(?<=\S)(?=\[)", text)
        return r"\raggedright " + r"\allowbreak{}".join(map(escaped, parts))

    end = r"\tabularnewline" if len(cells) - 1 in widths else r"\\"
    return f"{' & '.join(cell(at, text) for at, text in enumerate(cells))} {end}"


def _power(found: re.Match[str]) -> str:
    sign = "" if found[1] == "+" else "-"
    return f"${{\\times}}10^{{{sign}{found[2]}}}$"
