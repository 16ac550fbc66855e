"""What `make claims` runs inside a chapter's kernel, before and after its cells."""

import ast
import json
import sys
from pathlib import Path
from types import ModuleType

# Where these calls take their seed, when it has no keyword.
SEED_POSITIONS = {"default_rng": 0, "manual_seed": 0, "sample": 1}


class MoveSeeds(ast.NodeTransformer):
    """Move each whole-number seed where it is used, however it came to be there."""

    def __init__(self, shift):
        self.move = f"lambda seed: seed + {1000 * shift} if type(seed) is int else seed"

    def moved(self, seed):
        return ast.Call(ast.parse(self.move, mode="eval").body, [seed], [])

    def visit_Call(self, node):
        self.generic_visit(node)
        for keyword in node.keywords:
            if keyword.arg == "random_state":
                keyword.value = self.moved(keyword.value)
        position = SEED_POSITIONS.get(getattr(node.func, "attr", None))
        if position is not None and position < len(node.args):
            node.args[position] = self.moved(node.args[position])
        return node

    def visit_Dict(self, node):
        self.generic_visit(node)
        for position, key in enumerate(node.keys):
            if getattr(key, "value", None) == "random_state":
                node.values[position] = self.moved(node.values[position])
        return node


class DeferAsserts(ast.NodeTransformer):
    """Hand each assertion to ``_judge``, so that a false one does not stop the rest."""

    def visit_Assert(self, node):
        test = ast.unparse(node.test)
        call = ast.parse(f"_judge({node.lineno}, {test!r}, lambda: {test})")
        return ast.increment_lineno(call, node.lineno - 1).body[0]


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


def prepare(shell, shift):
    shell.events.register("post_execute", report_unlabelled_axes)
    if shift:
        shell.ast_transformers.append(MoveSeeds(shift))


def values_in(test, names):
    """Describe the chapter's results that an assertion reads."""
    read = [node.id for node in ast.walk(ast.parse(test)) if isinstance(node, ast.Name)]
    values = {name: names[name] for name in read if name in names}
    return "\n".join(
        f"{name} =\n{str(value)[:800]}"
        for name, value in values.items()
        if not callable(value) and not isinstance(value, ModuleType)
    )


def check(path, chapter_names, shift):
    """Run a file of claims, and print each line's failure, or null, as JSON."""
    failures = {}

    def judge(line, test, holds):
        try:
            failure = None if holds() else f"assert {test}\n{values_in(test, names)}"
        except Exception as error:
            failure = f"assert {test}\n{error!r}"
        # An assertion in a loop must hold every time.
        failures[line] = failures.get(line) or failure

    names = chapter_names | {"_judge": judge}
    tree = DeferAsserts().visit(ast.parse(Path(path).read_bytes()))
    for statement in ast.fix_missing_locations(MoveSeeds(shift).visit(tree)).body:
        try:
            exec(compile(ast.Module([statement], []), path, "exec"), names)
        except Exception as error:
            failures[statement.lineno] = f"{ast.unparse(statement)}\n{error!r}"
    print("\n" + json.dumps(failures))
