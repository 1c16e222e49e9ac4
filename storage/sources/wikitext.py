"""Wiki markup to prose, a paragraph on each line. Templates are not expanded."""

import re
from collections import Counter

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.definitions import is_parsable, is_single
from mwparserfromhell.parser import ParserError
from mwparserfromhell.wikicode import Wikicode

# The cleaning drops a sentence that holds one of these.
FORMULA, CODE, TEMPLATE = " formula_0 ", " codice_0 ", "template_0"
MOST_OPEN = 200  # brackets and tags at once; the parser reads to the page's end for each

_BRACKET = re.compile(r"\{\{|\}\}|[\[\]]|<(/?)([A-Za-z]\w*)(?=([^<>]*>)?)")
_OPENERS = {"}}": "{{", "]": "["}
_STAND_INS = dict.fromkeys(("math", "chem", "ce", "hiero", "score"), FORMULA) | dict.fromkeys(
    ("code", "syntaxhighlight", "source", "pre"), CODE
)
_UNSEEN_TAGS = {"ref", "references", "gallery", "imagemap", "timeline", "graph", "mapframe"}
_UNSEEN_LINK = re.compile(r"\s*(?:(?i:file|image|category)\s*|[a-z]{2,3}(?:-[a-z]+)*|simple):")
# Templates that show one of their arguments, and which.
_TEXT_TEMPLATES = {"lang": -1, "transl": -1} | dict.fromkeys(
    ("nowrap", "nobr", "small", "smaller", "big", "em", "sc", "smallcaps", "nihongo", "vanchor"), 0
)
_FIXED_TEMPLATES = {"'": "'", "'s": "'s", "nbsp": " ", "ndash": "–", "mdash": "—"} | dict.fromkeys(
    ("snd", "spaced ndash", "snds"), " – "
)
_NOTE_TEMPLATE = re.compile(
    r"sfn\w*|efn.*|refn|rp?|cn|fact|cit(?:e|ation).*|ref.*|note.*|#tag:ref|harvnb|anchor|sic|ipa.*"
    r"|respell|pron.*|audio.*|lang-.*|clarify|dubious|wh(?:o|en|ich|ere)\??"
    r"|(?:by|according to) whom|.*(?:needed|verification|inline|source\??|link)"
)
_MEASURE = re.compile(r"[-−+]?[\d.,]+|to|and|by|or|[-–x×]")

# References and tables go first: faults inside them would spill their markup into the prose.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_REFERENCE = re.compile(r"<ref\b[^<>]*/>|<ref\b[^<>]*>(?:(?!<ref\b).)*?</ref\s*>", re.S | re.I)
_EMPHASIS = re.compile(r"'{2,5}")
_SWITCH = re.compile(r"__[A-Z]+__")
_ONLY_TEMPLATES = re.compile(rf"^(?:{TEMPLATE}|[^\S\n])+$", re.MULTILINE)
_AFTER_SENTENCE = re.compile(rf"(?<=[.!?,;:\"”])(?:{TEMPLATE})+")
_ITEM = "\x01"


def strip_markup(wikitext: str) -> tuple[str, Counter[str]]:
    """The prose, and how many headings, list items and tables were left out."""
    dropped: Counter[str] = Counter()
    text = _without_tables(_REFERENCE.sub("", _COMMENT.sub("", wikitext)), dropped)
    if _has_too_much_open(text):
        return "", Counter({"unreadable page": 1})
    try:
        text = _prose(mwparserfromhell.parse(text, skip_style_tags=True), dropped)
    except (ParserError, RecursionError):
        return "", Counter({"unreadable page": 1})
    text = _SWITCH.sub("", _EMPHASIS.sub("", text))
    # A template that stands alone is a box, and one that follows punctuation is a note.
    text = _AFTER_SENTENCE.sub("", _ONLY_TEMPLATES.sub("", text))
    text = text.replace(TEMPLATE, f" {TEMPLATE} ")
    lines = text.split("\n")
    dropped["list item"] += sum(line.startswith(_ITEM) for line in lines)
    text = "\n".join("" if line.startswith(_ITEM) else line.strip() for line in lines)
    # As on the page, only a blank line ends a paragraph.
    paragraphs = (paragraph.replace("\n", " ") for paragraph in text.split("\n\n"))
    return "\n".join(filter(None, map(str.strip, paragraphs))), +dropped


def _without_tables(text: str, dropped: Counter[str]) -> str:
    kept, depth = [], 0
    for line in text.split("\n"):
        start = line.lstrip(" \t:")
        if start.startswith("{|"):
            if not depth:
                dropped["table"] += 1
            depth += 1
        elif depth and start.startswith("|}") and not start.startswith("|}}"):
            depth -= 1
            kept.append(start[2:] if not depth else "")
        elif not depth or start.startswith("=="):  # a heading ends a table that a template closed
            depth = 0
            kept.append(line)
    return "\n".join(kept)


def _has_too_much_open(text: str) -> bool:
    opened, total, at = Counter[str](), 0, 0
    while found := _BRACKET.search(text, at):
        (sign, slash, tag, rest), at = found.group(0, 1, 2, 3), found.end()
        if rest and (rest.endswith("/>") or is_single(tag)):
            continue
        if rest and not (slash or is_parsable(tag)) and (end := text.find(f"</{tag}>", at)) >= 0:
            at = end + 1  # in a formula or in code, x<y and vector<int> open nothing
            continue
        kind = tag.lower() if tag else _OPENERS.get(sign, sign)
        step = -min(opened[kind], 1) if slash or sign in _OPENERS else 1
        opened[kind] += step
        if (total := total + step) > MOST_OPEN:
            return True
    return False


def _prose(code: Wikicode | None, dropped: Counter[str]) -> str:
    return "".join(_node(node, dropped) for node in code.nodes) if code else ""


def _node(node: nodes.Node, dropped: Counter[str]) -> str:
    match node:
        case nodes.Text():
            return node.value
        case nodes.HTMLEntity():
            return node.normalize().encode(errors="replace").decode()
        case nodes.Wikilink() if not _UNSEEN_LINK.match(str(node.title)):
            return _prose(node.text or node.title, dropped).lstrip(":")
        case nodes.ExternalLink():
            return _prose(node.title, dropped) if node.brackets else str(node.url)
        case nodes.Heading():
            dropped["heading"] += 1
            return "\n\n"
        case nodes.Template():
            return _template(node, dropped)
        case nodes.Tag():
            return _tag(node, dropped)
    return ""


def _tag(tag: nodes.Tag, dropped: Counter[str]) -> str:
    name = str(tag.tag).strip().lower()
    if name in ("li", "dt", "dd"):
        return _ITEM if tag.wiki_markup else f"\n{_ITEM}\n"
    if name == "table":
        dropped["table"] += 1
        return "\n\n"
    if name in _UNSEEN_TAGS:
        return ""
    if name in _STAND_INS:
        return _STAND_INS[name]
    if name in ("p", "div", "blockquote", "poem", "center", "hr"):
        return f"\n\n{_prose(tag.contents, dropped)}\n\n"
    return " " if name == "br" else _prose(tag.contents, dropped)


def _template(template: nodes.Template, dropped: Counter[str]) -> str:
    name = str(template.name).strip().lower().replace("_", " ")
    values = [parameter.value for parameter in template.params if not parameter.showkey]
    if name in _FIXED_TEMPLATES:
        return _FIXED_TEMPLATES[name]
    if name in _TEXT_TEMPLATES and values:
        return _prose(values[_TEXT_TEMPLATES[name]], dropped)
    if name == "as of" and values:
        return f"{'as' if template.has('lc') else 'As'} of {values[0].strip()}"
    if name in ("convert", "cvt"):
        # The amount, or range, and its unit as written: {{convert|3|to|5|km|mi}} is "3 to 5 km".
        words = [str(value).strip() for value in values]
        unit = next((n for n, word in enumerate(words) if not _MEASURE.fullmatch(word)), 0)
        return " ".join(words[: unit + 1]) if unit else TEMPLATE
    return "" if _NOTE_TEMPLATE.fullmatch(name) else TEMPLATE
