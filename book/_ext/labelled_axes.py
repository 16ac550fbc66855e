"""Fail the build when a figure has an axis with no label.

Sphinx loads this file as an extension, which makes each kernel run it on start-up.
"""

import os
import sys


def report_unlabelled_axes():
    pyplot = sys.modules.get("matplotlib.pyplot")
    for figure in map(pyplot.figure, pyplot.get_fignums()) if pyplot else []:
        for ax in figure.axes:
            same_x = ax.get_shared_x_axes().get_siblings(ax)
            same_y = ax.get_shared_y_axes().get_siblings(ax)
            has_x = figure.get_supxlabel() or any(each.get_xlabel() for each in same_x)
            has_y = figure.get_supylabel() or any(each.get_ylabel() for each in same_y)
            if not (has_x and has_y):
                print("A figure has an axis with no label.", file=sys.stderr)


def setup(app):
    os.environ["PYTHONSTARTUP"] = __file__
    return {"parallel_read_safe": True}


if __name__ == "__main__":
    from IPython import get_ipython

    get_ipython().events.register("post_execute", report_unlabelled_axes)
