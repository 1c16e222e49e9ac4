"""Which copula is an outer subject's, where Universal Dependencies gives one word several."""

from collections import defaultdict, deque
from collections.abc import Iterable

OUTER_SUBJECTS = ("nsubj:outer", "csubj:outer")
Arcs = Iterable[tuple[int, int]]  # each dependent with its head, in the order of the text


def outer_copulas(outer_subjects: Arcs, copulas: Arcs) -> dict[int, int]:
    """The copula of each outer subject that has one. Both come in the same order.

    In "the problem is that he is sick", both subjects and both copulas depend on "sick":

    >>> outer_copulas([(1, 6)], [(2, 6), (5, 6)])
    {1: 2}
    """
    free = defaultdict[int, deque[int]](deque)
    for copula, head in copulas:
        free[head].append(copula)
    return {subject: free[head].popleft() for subject, head in outer_subjects if free[head]}
