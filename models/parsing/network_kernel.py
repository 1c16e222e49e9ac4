"""The two inner loops of a greedy arc-eager parser with a convolutional encoder, in Numba."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Places = NDArray[np.int64]

MOVES = "SDLRB"
SHIFT, REDUCE, LEFT, RIGHT, BREAK = range(len(MOVES))
NONE = -1

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)


@compiled
def add_layer(windows: Floats, pieces: Floats, bias: Floats, gain: Floats, shift: Floats) -> None:
    """Add the normalised maxout of `pieces` to each row's vector, wherever a window holds it.

    Row r of `windows` is the vectors of rows r - 1, r and r + 1, side by side.
    """
    width = len(gain)
    best = np.empty(width, np.float32)
    for row in range(len(windows)):
        best[:] = -1e30
        for piece in range(len(bias)):
            values = pieces[row, piece * width :]
            for at in range(width):
                best[at] = max(best[at], values[at] + bias[piece, at])
        mean = squares = np.float32(0)
        for at in range(width):
            mean += best[at]
        mean /= np.float32(width)
        for at in range(width):
            squares += (best[at] - mean) * (best[at] - mean)
        scale = np.float32(1 / np.sqrt(squares / width + 1e-8))
        middle = windows[row, width:]
        for at in range(width):
            middle[at] += (best[at] - mean) * scale * gain[at] + shift[at]
        if row > 0:
            before = windows[row - 1, 2 * width :]
            for at in range(width):
                before[at] = middle[at]
        if row + 1 < len(windows):
            after = windows[row + 1]
            for at in range(width):
                after[at] = middle[at]


@compiled
def _score(
    slots: Floats, absent: Floats, tokens: Places, bias: Floats, upper: Floats, scores: Floats
) -> None:
    """`upper` has a row for each hidden unit, and then the actions' biases."""
    hidden = bias.copy()
    for slot, token in enumerate(tokens):
        part = absent[slot] if token == NONE else slots[token, slot]
        for at in range(len(hidden)):
            hidden[at] += part[at]
    units = len(upper) - 1
    for action in range(len(scores)):
        scores[action] = upper[units, action]
    for unit in range(units):
        value = max(hidden[2 * unit], hidden[2 * unit + 1])
        for action in range(len(scores)):
            scores[action] += value * upper[unit, action]


@compiled
def attach(
    slots: Floats, absent: Floats, bias: Floats, upper: Floats, moves: Places
) -> tuple[Places, Places]:
    """Parse one passage. Returns each token's head and the action that attached it, or NONE.

    `slots[token, slot]` is what a token adds to the hidden layer from that place in the state.
    """
    length = len(slots)
    # One extra entry, which the index NONE reads.
    heads, actions = np.full(length + 1, NONE), np.full(length + 1, NONE)
    last_left, last_right, elder = heads.copy(), heads.copy(), heads.copy()
    put_back, opens = np.zeros(length + 1, np.bool_), np.zeros(length + 1, np.bool_)
    stack = [NONE, NONE, NONE]
    buffer = [NONE, NONE, *range(length - 1, -1, -1)]
    tokens, scores = np.empty(8, np.int64), np.empty(len(moves), np.float32)
    allowed = np.empty(len(MOVES), np.bool_)

    while stack[-1] != NONE or buffer[-1] != NONE:
        top, first, second = stack[-1], buffer[-1], buffer[-2]
        tokens[:] = (
            *(first, second, top, stack[-2], stack[-3]),
            *(last_left[first], last_left[top], last_right[top]),
        )
        _score(slots, absent, tokens, bias, upper, scores)
        allowed[SHIFT] = top == NONE or not (second == NONE or opens[first] or put_back[first])
        allowed[REDUCE] = top != NONE
        allowed[LEFT] = allowed[RIGHT] = top != NONE and first != NONE and not opens[first]
        allowed[BREAK] = first != NONE and second == first + 1 and not opens[second]
        action = NONE
        for other in range(len(moves)):
            if allowed[moves[other]] and (action == NONE or scores[other] > scores[action]):
                action = other

        move = moves[action]
        if move == BREAK:
            opens[second] = True
        elif move == REDUCE:
            stack.pop()
            if heads[top] == NONE and stack[-1] != NONE:  # it gets another chance of a head
                put_back[top] = True
                buffer.append(top)
        elif move == LEFT:
            if heads[top] != NONE:  # the new arc replaces the old
                last_right[heads[top]] = elder[top]
            heads[top], actions[top], last_left[first] = first, action, stack.pop()
            put_back[first] = False
        else:
            stack.append(buffer.pop())
            if move == RIGHT:
                heads[first], actions[first], elder[first] = top, action, last_right[top]
                last_right[top] = first
    return heads[:length], actions[:length]
