"""A small CKY recognizer, to check that a sentence's categories combine.

It has application, composition, type-raising, coordination and CCGbank's type-changing rules.
"""

from functools import cache

from cuebank.models.grammar.categories import Category, parse_category

PUNCTUATION = {",", ".", ":", ";", "LRB", "RRB"}
ADJUNCTS = [r"NP\NP", "S/S", r"(S\NP)\(S\NP)"]
UNARY = {
    "N": ["NP"],
    "NP": [r"S/(S\NP)"],
    "S[dcl]/NP": [r"NP\NP"],
    r"S[ng]\NP": [*ADJUNCTS, "NP"],
    **{rf"S[{form}]\NP": ADJUNCTS for form in ("pss", "adj", "to")},
}


def derivable(categories):
    """Every category that the whole sequence can have."""
    size = len(categories)
    chart = {(at, at + 1): _changed(parse_category(text)) for at, text in enumerate(categories)}
    for width in range(2, size + 1):
        for start in range(size - width + 1):
            end = start + width
            chart[start, end] = {
                made
                for middle in range(start + 1, end)
                for left in chart[start, middle]
                for right in chart[middle, end]
                for made in _combined(left, right)
            }
    return {category.text for category in chart[0, size] if category.slash != "&"}


def _changed(category):
    found = {category}
    for text in UNARY.get(category.text, ()):
        found |= _changed(parse_category(text))
    return found


@cache
def _combined(left, right):
    made = []
    if right.slash == "&" and left.text not in PUNCTUATION:
        return _changed(left) if left == right.result else set()
    if left.text in ("conj", ",", ";", ":") and right.text not in PUNCTUATION:
        made.append(right.taking("&", right))
    if left.text in PUNCTUATION:
        made.append(right)
    if right.text in PUNCTUATION:
        made.append(left)
    if left.text == "S/S" and right.text in (r"S[b]\NP", r"S[dcl]\NP"):  # no subject
        made.append(right)
    if left.slash == "/":
        made += _composed(left, right, 1)
    if right.slash == "\\" and left.slash != "&":
        # Crossing into a noun phrase would let any word order through.
        made += _composed(right, left, 3 if right.text.lstrip("(").startswith("S") else 0)
    return {found for category in made for found in _changed(category)}


def _composed(function, other, degree):
    """Application, or else composition that passes on up to `degree` forward arguments."""
    if _matches(function.argument, other):
        return [other if function.is_modifier else _featured(function, other)]
    if degree and other.slash == "/":
        return [
            inner.before(other.argument) for inner in _composed(function, other.result, degree - 1)
        ]
    return []


def _featured(function, argument):
    raised = function.text == r"S/(S\NP)"
    return argument.result if raised else function.result


def _matches(wanted: Category, given: Category):
    if wanted.parts or given.parts:
        return wanted.slash == given.slash and all(map(_matches, wanted.parts, given.parts))
    atoms = wanted.text.partition("["), given.text.partition("[")
    return wanted == given or (atoms[0][0] == atoms[1][0] and not (atoms[0][1] and atoms[1][1]))
