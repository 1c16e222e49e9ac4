"""The keys' distance against the split of attention."""

import numpy as np
from matplotlib.figure import Figure

from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.drawing import Drawing, render
from cuebank.pipeline.studies.stimuli.keys import KeyTest


def draw_keys(test: KeyTest) -> Drawing:
    figure = Figure(figsize=(8.4, 3.8))
    dots, heads = figure.subplots(1, 2)
    x, y = test.rows["key_distance"], test.rows["split"]
    dots.scatter(x, y, s=9, color=style.BLUE, alpha=0.55, linewidths=0)
    if spread := (x**2).sum():
        ends = np.array([x.min(), x.max()])
        dots.plot(ends, ends * (x * y).sum() / spread, color=style.ORANGE)
    dots.set(xlabel="Distance between the keys", ylabel="Split of attention, bits")
    grid = test.by_head.pivot(index="layer", columns="head", values="key_distance")
    cells = heads.pcolormesh(grid.to_numpy(float), cmap=style.DIVERGING, vmin=-1, vmax=1)
    for axis, labels in ((heads.xaxis, grid.columns), (heads.yaxis, grid.index)):
        step = 1 + len(labels) // 17
        axis.set_ticks(np.arange(len(labels))[::step] + 0.5, list(map(str, labels))[::step])
    heads.set(xlabel="Head", ylabel="Layer", frame_on=False)
    heads.tick_params(length=0)
    figure.colorbar(cells, label="Correlation of distance and split")
    caption = (
        "Left: a dot for each sentence, averaged over heads, less the mean of the sentences that "
        "have as many words and pieces before the cue and their nouns in the same places. Right: "
        "the same correlation in each head. If near keys split attention, it is negative."
    )
    title = "The two nouns' keys and the split of attention, with length held constant"
    return Drawing("keys", title, caption, render(figure))
