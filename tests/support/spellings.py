"""Ways in which people save one table. Each takes its rows, the header first."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import pandas as pd


def text(rows, separator=",", ending="\n", *, mark=".", above="", **dialect):
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator, lineterminator=ending, **dialect).writerows(
        [str(cell).replace(".", mark) if isinstance(cell, float) else cell for cell in row]
        for row in rows
    )
    return above.replace("\n", ending) + saved.getvalue()


def unquoted(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def workbook(**sheets):
    """A sheet whose name begins with `hidden` is."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name.startswith("hidden") else "visible"
        for row in rows:
            sheet.append([cell if cell != "" else None for cell in row])
        for cell in (cell for row in sheet for cell in row if cell.data_type == "e"):
            cell.data_type = "s"  # the word #N/A, and not the error
    workbook.save(saved := io.BytesIO())
    return saved.getvalue()


def open_cell(value, attributes=""):
    if value == "":
        return f"<table:table-cell {attributes}/>"
    kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    shown = f"<text:p>{escape(str(value))}</text:p>"
    return f"<table:table-cell office:value-type={kind} {attributes}>{shown}</table:table-cell>"


def open_document(**sheets):
    """A row, or a cell, may be given as its XML."""

    def row(cells):
        xml = (
            cell if str(cell).startswith("<table:") else open_cell(cell) for cell in cells or [""]
        )
        return f"<table:table-row>{''.join(xml)}</table:table-row>"

    tables = "".join(
        f'<table:table table:name="{name}">'
        f"{''.join(one if isinstance(one, str) else row(one) for one in rows)}</table:table>"
        for name, rows in sheets.items()
    )
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<m/>",
            "content.xml": f"<office:document-content>{body}</office:document-content>",
        }
    )


def zipped(files):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


def frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


def renamed(rows, rename):
    return [list(map(rename, rows[0])), *rows[1:]]


def gappy(rows):
    """Empty rows and columns above, among and after the others."""
    wide = [["", *row[:1], "", *row[1:], "", ""] for row in rows]
    empty = [""] * len(wide[0])
    return [empty, *wide[:2], empty, [], *wide[2:], empty, []]


def titled(rows):
    """As a spreadsheet has it, with the title's row as wide as the others."""
    return [["Study 2; list A, final", *[""] * (len(rows[0]) - 1)], [], *rows]


def shouted(name):
    return f" {name.upper().replace('_', ' ')}\xa0"


NOTES = [["Notes"], ["Saved on", "Monday"]]

# These make sense for a list with no header too.
OF_ANY_LIST = {
    "commas.csv": text,
    "semicolons.csv": lambda rows: text(rows, ";"),
    "tabs.tsv": lambda rows: text(rows, "\t"),
    "tabs under another name.csv": lambda rows: text(rows, "\t"),
    "tabs without quoting.txt": unquoted,
    "bars.dat": lambda rows: text(rows, "|"),
    "decimal commas.csv": lambda rows: text(rows, ";", mark=","),
    "decimal commas in quotes.csv": lambda rows: text(rows, mark=","),
    "all quoted.csv": lambda rows: text(rows, quoting=csv.QUOTE_ALL),
    "CRLF.CSV": lambda rows: text(rows, ending="\r\n"),
    "CR.csv": lambda rows: text(rows, ending="\r"),
    "CR CR LF.csv": lambda rows: text(rows, ending="\r\r\n"),
    "no last line ending.csv": lambda rows: text(rows)[:-1],
    "UTF-8 mark.csv": lambda rows: "\ufeff" + text(rows),
    **{
        f"{codec} mark.csv": lambda rows, codec=codec: ("\ufeff" + text(rows)).encode(codec)
        for codec in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
    },
    "empty rows and columns.csv": lambda rows: text(gappy(rows)),
    "sep line.csv": lambda rows: text(rows, ";", "\r\n", mark=",", above="sep=;\n"),
    "sep line with a colon.csv": lambda rows: text(rows, ":", above="sep=:\n"),
    "copied from a chat.csv": lambda rows: f"```csv\n{text(rows)}```\n",
    "comment.tsv": lambda rows: text(rows, "\t", above="# exported, at last\n"),
    "EyeLink.xls": lambda rows: unquoted(rows).replace("\n", "\r\n").encode("utf-16"),
    "one sheet.xlsx": lambda rows: workbook(data=rows),
    "several sheets.xlsx": lambda rows: workbook(notes=NOTES, empty=[], data=gappy(rows), z=NOTES),
    "an old sheet hidden.xlsx": lambda rows: workbook(hidden=rows[:2], data=rows),
    "a workbook under another name.csv": lambda rows: workbook(data=rows),
    "packed.csv.gz": lambda rows: gzip.compress(text(rows).encode()),
    "packed.csv.bz2": lambda rows: bz2.compress(text(rows).encode()),
    "packed.csv.xz": lambda rows: lzma.compress(text(rows).encode(), preset=0),
    "from a Mac.zip": lambda rows: zipped({"__MACOSX/._a.csv": "\0", "a.csv": text(rows)}),
}
SPELLINGS = {
    **OF_ANY_LIST,
    "header in capitals with spaces.csv": lambda rows: text(renamed(rows, shouted)),
    "header from R.csv": lambda rows: text(renamed(rows, lambda name: name.replace("_", "."))),
    "row names from R.csv": lambda rows: text(
        [[str(at or ""), *row] for at, row in enumerate(rows)], quoting=csv.QUOTE_NONNUMERIC
    ),
    "write.table from R.txt": lambda rows: text(rows, " ", quoting=csv.QUOTE_NONNUMERIC),
    "a line break in the header.csv": lambda rows: text(
        [["x" if at else "seen\nby", *row] for at, row in enumerate(rows)]
    ),
    "columns reversed.csv": lambda rows: text([row[::-1] for row in rows]),
    "separator after each row.csv": lambda rows: text(rows[:1]) + text(rows[1:], ending=",\n"),
    "title.csv": lambda rows: text(rows, above="Study 2\n\n"),
    "title.txt": lambda rows: text(rows, above="Study 2\n\n"),
    "title with separators.csv": lambda rows: text(rows, above='a, b; c, d, e, f, g\t12" screen\n'),
    "title with a column's name.csv": lambda rows: text(rows, above="Sentence, word, final\n"),
    "title in an open quote.csv": lambda rows: text(rows, above='"Study 2\n'),
    "details above.csv": lambda rows: text([["Exported", "2024-05-01"], ["Rows", 8], *rows]),
    "German Excel.csv": lambda rows: text(
        gappy(titled(renamed(rows, shouted))), ";", "\r\n", mark=","
    ).encode("utf-8-sig"),
    "Unicode text from Excel.txt": lambda rows: text(
        gappy(titled(renamed(rows, shouted))), "\t", "\r\n", mark=","
    ).encode("utf-16"),
    "old Mac.csv": lambda rows: text(titled(rows), ";", "\r", mark=",", above="sep=;\n"),
    "untidy.xlsx": lambda rows: workbook(notes=NOTES, data=gappy(titled(renamed(rows, shouted)))),
    "with a codebook.xlsx": lambda rows: workbook(
        about=[["column", "meaning"], *([name, "what it is"] for name in rows[0])], data=rows
    ),
    "untidy.ods": lambda rows: open_document(notes=NOTES, data=gappy(titled(rows))),
    "typed.parquet": lambda rows: frame(rows).to_parquet(),
    "lines.jsonl": lambda rows: frame(rows).to_json(orient="records", lines=True),
}

# For files that are lines of text, and no table.
OF_TEXT = {
    "plain": str.encode,
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16, old Mac": lambda text: text.replace("\n", "\r").encode("utf-16"),
    "UTF-16, big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "padded": lambda text: ("\n\n" + text.replace("\n", " \n") + "\n\n").encode(),
}


def save(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
