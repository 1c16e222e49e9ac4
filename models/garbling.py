"""Text that was saved in one encoding and opened in another: repaired, or else refused."""

import re

from cuebank.errors import RowError, shortened

# A byte-level tokenizer prints the bytes 0x80 to 0xA0 as these letters.
_TOKENIZER_BYTES = {0x122 + number: 0x80 + number for number in range(0x21)}
_AS_TOKENIZER_BYTES = re.compile("[ÂÃâ][\u0122-\u0142]+")
# Mac Roman's apostrophe and dash, read as Windows-1252, and the reverse.
_MAC_APOSTROPHE = re.compile(
    r"(?<=[a-z])Õ(?=(?:s|t|d|m|re|ve|ll)?\b)|(?<=\bI)Õ(?=(?:d|m|ve|ll)\b)"
    r"|(?<=[deos]n)í(?=t\b)"
)
_MAC_DASH = re.compile(r"(?<!\S)Ñ(?!\S)|(?<=[a-z])Ñ(?=[a-z])")
_MAC_QUOTES = re.compile(r"(?<!\S)Ò(?=[A-Za-z][^Ó]{0,500}[a-z.,!?]Ó)|(?<=[a-z.,!?])Ó(?!\w)")
_LOST = re.compile(r"\ufffd|ï¿½|â€|[a-z][ÂÃ]|(?<=[A-Za-z])\?{1,3}(?:s|t|ll|re|ve)(?![\w=/&-])")


def repaired(text: str) -> str:
    """The text that was meant, where that is certain.

    >>> repaired("wasnâ€™t"), repaired("naïve")
    ('wasn’t', 'naïve')
    """
    if text.isascii():
        return text
    import ftfy  # it takes a tenth of a second, and plain text does not need it

    text = _AS_TOKENIZER_BYTES.sub(lambda run: run[0].translate(_TOKENIZER_BYTES), text)
    # This also mends a garbled word among words that are sound.
    text = ftfy.fix_encoding(text)
    return _MAC_QUOTES.sub('"', _MAC_DASH.sub("—", _MAC_APOSTROPHE.sub("’", text)))


def check_legible(word: str) -> None:
    if _LOST.search(word):
        raise RowError(
            f"'{shortened(word, 40)}' has a character that was garbled by a wrong encoding. "
            "Type it again, and save the file as UTF-8.",
            kind="a wrong encoding has garbled a character",
        )
