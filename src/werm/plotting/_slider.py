"""A figure with sliders that needs no kernel, no network and no script file."""

import base64
import io
import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

from matplotlib.figure import Figure

# The frames are in the order of itertools.product, so the sliders are their digits.
_SHOW_FRAME = """
let frame = 0;
for (const slider of this.querySelectorAll('input')) {
  const labels = JSON.parse(slider.dataset.labels);
  slider.setAttribute('aria-valuetext', labels[slider.value]);
  slider.nextElementSibling.textContent = labels[slider.value];
  frame = frame * labels.length + slider.valueAsNumber;
}
this.querySelectorAll('img').forEach((image, i) => { image.hidden = i !== frame; });
"""
# JupyterLab would otherwise take these keys for its own shortcuts.
_KEEP_KEYS = "if (/^(Arrow|Page|Home|End)/.test(event.key)) event.stopPropagation();"


class SliderFigure:
    """A figure drawn in advance for every position of its sliders.

    As the last value of a notebook cell it shows one frame, and the browser's own
    sliders choose which. It works in a static page, offline and by keyboard.

    Parameters
    ----------
    draw : callable
        Called as ``draw(figure, *values)``, with an empty Matplotlib figure and one
        value for each slider. Returns the frame's alternative text.
    sliders : dict of sequences
        Each slider's label and values. There is one frame for each combination.
    start : sequence, default=None
        The value that each slider starts at. None means its first.
    figsize : (float, float), default=None
        Width and height in inches. None means Matplotlib's setting.

    See Also
    --------
    werm.plotting.plot_replicates : Shows one setting along an axis instead.

    Examples
    --------
    >>> from werm.plotting import SliderFigure
    >>> def draw(figure, slope):
    ...     figure.subplots().plot([0, 1], [0, slope])
    ...     return f"A line of slope {slope}."
    >>> SliderFigure(draw, {"slope": [1, 2, 4]}, start=[2])
    <SliderFigure of 3 frames>
    """

    def __init__(
        self,
        draw: Callable[..., str],
        sliders: Mapping[str, Sequence[Any]],
        *,
        start: Sequence[Any] | None = None,
        figsize: tuple[float, float] | None = None,
    ) -> None:
        choices = [list(values) for values in sliders.values()]
        settings = list(itertools.product(*choices))
        if not settings:
            raise ValueError("Each slider needs at least one value.")
        first = settings[0] if start is None else tuple(start)
        if first not in settings:
            raise ValueError(f"start needs one value of each slider; got {start}.")
        self._controls = list(map(_control, sliders, choices, first))
        self._frames = [
            _frame(draw, setting, figsize, hidden=setting != first)
            for setting in settings
        ]

    def __repr__(self) -> str:
        return f"<SliderFigure of {len(self._frames)} frames>"

    def _repr_html_(self) -> str:
        return (
            f'<div class="werm-slider" onkeydown="{_KEEP_KEYS}" '
            f'oninput="{escape(_SHOW_FRAME)}">'
            f"{''.join(self._frames + self._controls)}</div>"
        )


def _frame(
    draw: Callable[..., str],
    setting: tuple[Any, ...],
    figsize: tuple[float, float] | None,
    hidden: bool,
) -> str:
    figure = Figure(figsize, layout="constrained")
    file = io.BytesIO()
    description = draw(figure, *setting)
    if not isinstance(description, str):
        raise TypeError("draw must return a sentence that describes its frame.")
    figure.savefig(file, format="webp", pil_kwargs={"method": 2})
    return (
        f'<img alt="{escape(description)}" style="max-width: 100%"'
        f"{' hidden' if hidden else ''} "
        f'src="data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}">'
    )


def _control(name: str, values: list[Any], start: Any) -> str:
    labels = [f"{each:,}" if isinstance(each, int) else str(each) for each in values]
    position = values.index(start)
    name = escape(name)
    label = escape(labels[position])
    # Without autocomplete="off", a reload restores the slider but not its frame.
    # On a narrow screen the track drops below the name, and so keeps its length.
    return (
        '<label style="display: flex; flex-wrap: wrap; gap: 0 0.6em; '
        "align-items: center; justify-content: center; max-width: 30em; "
        'margin: 0.4em auto">'
        f'<span style="min-width: 4.5em; text-align: right">{name}</span>'
        '<span style="display: flex; flex: 1 1 16em; gap: 0.6em; align-items: center">'
        f'<input type="range" min="0" max="{len(values) - 1}" value="{position}" '
        f'autocomplete="off" aria-label="{name}" aria-valuetext="{label}" '
        f'data-labels="{escape(json.dumps(labels))}" '
        'style="flex: 1; min-width: 0; height: 1.8em">'
        f'<span style="min-width: 4.5em; text-align: left">{label}</span>'
        "</span></label>"
    )
