"""Tables whose rows have one cell more than the header, as R and other programs write them."""

import shutil
import subprocess

import pytest
from spellings import save

from cuebank import InputError
from cuebank.storage.tables.files import read_table

pytestmark = pytest.mark.filterwarnings("error::cuebank.CuebankWarning")

WRITE_VARIANTS = r"""
times <- data.frame(rt = c(265, 266, 301, 280), day = c(0, 1, 0, 1), reader = c("a", "a", "b", "b"))
rows <- list(counted = 1:4, filtered = c(2L, 3L, 7L, 9L), sorted = c(3L, 1L, 4L, 2L),
             named = c("w", "x", "y", "z"))
notes <- list(none = NULL, empty = "", missing = NA, some = c("", "late", "", ""))
separators <- c(comma = ",", tab = "\t", semicolon = ";", space = " ")
for (row in names(rows)) for (note in names(notes)) for (quote in c(TRUE, FALSE)) {
  for (order in list(1:3, 3:1)) {
    table <- times[order]
    rownames(table) <- rows[[row]]
    table$note <- notes[[note]]
    name <- paste(row, note, quote, order[1], sep = "-")
    write.csv(table, paste0(name, ".csv"), quote = quote, na = "")
    write.csv2(table, paste0(name, "-2.csv"), quote = quote, na = "")
    for (sep in names(separators)) for (named in c(TRUE, FALSE)) {
      write.table(table, paste0(name, "-", sep, "-", named, ".txt"), quote = quote, na = "",
                  sep = separators[[sep]], row.names = named)
    }
  }
}
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_whatever_r_writes_reads_back(tmp_path):
    subprocess.run(["Rscript", "-"], input=WRITE_VARIANTS, text=True, cwd=tmp_path, check=True)
    expected = {"rt": "265 266 301 280", "day": "0 1 0 1", "reader": "a a b b"}
    files, wrong = sorted(tmp_path.iterdir()), {}
    for file in files:
        try:
            table = read_table(file, list(expected))
            if (found := {name: " ".join(table.texts(name)) for name in expected}) != expected:
                wrong[file.name] = found
        except InputError as error:
            wrong[file.name] = str(error)
    assert len(files) == 640
    # With no quotes, the row 1,a,0,265 under reader,day,rt may end in the number 0,265.
    ambiguous = [
        f"{rows}-none-FALSE-3-comma-TRUE.txt" for rows in ("counted", "filtered", "named", "sorted")
    ]
    assert list(wrong) == ambiguous
    assert all("row names, or a number has a decimal comma" in why for why in wrong.values())


@pytest.mark.parametrize(
    ("content", "column", "cells"),
    [
        ("rt\tday\treader\tnote\n1\t265\t0\tr1\t\n2\t266\t1\tr1\t\n", "day", ["0", "1"]),
        ("item\tsentence\tnote\n1\t7\ta b\t\n2\t8\tc d\t\n", "item", ["7", "8"]),
        ("item\tsentence\tnote\n1\t7\ta b\t\n3\t8\tc d\t\n", "item", ["7", "8"]),
        ('"sentence"\t"cue"\n"1"\t"a"\t"b"\n', "sentence", ["a"]),
        ('"sentence" "note"\n"1" "a" ""\n"3" "b" ""\n', "sentence", ["a", "b"]),
        ('"x" "y" "sentence"\n"1" 7  "a"\n', "sentence", ["a"]),
        ('"" "sentence"\n"1" "He left."\n', "sentence", ["He left."]),
        ('"sentence"\n"1" "He left."\n"2" "Go."\n', "sentence", ["He left.", "Go."]),
        ("sentence\n1\tHe left.\n2\tGo.\n", "sentence", ["He left.", "Go."]),
        ('item\tsentence\n1\t7\t"Go" he said.\n', "sentence", ['"Go" he said.']),
        # These merely end in a spare separator.
        ("item,sentence,cue\n1,He left.,left,\n2,It ran.,ran,\n", "cue", ["left", "ran"]),
        ("item\tsentence\tlist\n1\tHe left.\tA\t\n2\tIt ran.\tB\t\n", "item", ["1", "2"]),
        ("trial\trt\tnote\n1\t265\tok\t\n2\t266\tok\t\n", "rt", ["265", "266"]),
        ("x;y;z\n1;5;6;\n1;7;8;\n", "x", ["1", "1"]),
        ("x;y;z\n0.5;5;6;\n1.5;7;8;\n", "x", ["0.5", "1.5"]),
        ('"x","y","z"\n1,5,6,\n2,7,8,\n', "x", ["1", "2"]),
    ],
)
def test_row_names_are_told_from_a_spare_separator(tmp_path, content, column, cells):
    assert read_table(save(tmp_path / "a.txt", content), [column]).texts(column) == cells


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x\ty\tz\n1\t5\t6\t\n2\t7\t8\t\n", "R's row names, .* 'x' is '5', or .* extra separator"),
        ("x,y\n1,265,5\n2,280,25\n", "row names, or a number has a decimal comma"),
        ("sentence,x\nIf so, he left.,left\nIf not, it ran.,ran\n", "line 2: there are 3 cells"),
        ("x\tsentence\n1\tHe left.\tA\n2\tIt ran.\tB\n", "line 2: there are 3 cells"),
        ("x\ty\n1\t5\t6\n1\t7\t8\n", "line 2: there are 3 cells"),
    ],
)
def test_any_other_extra_cell_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_table(save(tmp_path / "a.txt", content), ["x"])
