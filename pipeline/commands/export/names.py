"""Users' names as plain ASCII ones, for files, LaTeX's labels and R's variables."""

import re
import unicodedata
from collections.abc import Iterable

MOST_LETTERS = 60


class Names:
    """Hands out names that differ from each other even where letter case is ignored.

    >>> names = Names("_")
    >>> names.new("relret@4.3"), names.new("Relret 4,3"), names.new("durée", after="d_")
    ('relret_4_3', 'Relret_4_3_2', 'd_duree')
    """

    def __init__(self, joint: str, reserved: Iterable[str] = ()) -> None:
        self._joint, self._taken = joint, {name.lower() for name in reserved}

    def new(self, text: str, after: str = "") -> str:
        """It starts with a letter, if `after` does or is empty."""
        plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
        stem = after + (self._joint.join(re.findall("[A-Za-z0-9]+", plain[:MOST_LETTERS])) or "x")
        name = stem = f"x{stem}" if stem[0].isdigit() else stem
        number = 1
        while name.lower() in self._taken:
            name = f"{stem}{self._joint}{(number := number + 1)}"
        self._taken.add(name.lower())
        return name
