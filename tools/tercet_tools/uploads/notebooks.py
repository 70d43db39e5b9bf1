"""Turns a Jupyter notebook into one Python file, with its prose and its errors as comments."""

import re

from pydantic import BaseModel, ValidationError

from tercet_tools.uploads.python import straighten
from tercet_tools.uploads.text import with_lf
from tercet_tools.uploads.upload import Unreadable, Upload

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# `%time f()`, `!ls`, `names = !ls` and `len?`, but not a continued line that starts with `% 2` or `!= b`.
_MAGIC = re.compile(r"^([ \t]*+)(?=(?:\w++ *+= *+)?(?:%%?[A-Za-z]|![^=])|\?++\w|[\w.]++\?++$)", re.MULTILINE)
# Any other cell magic, such as %%bash, means that the cell is not Python.
_FOREIGN_CELL = re.compile(r"\s*%%(?!(?:time|timeit|capture|prun)\b)")


class _Output(BaseModel):
    output_type: str = ""
    ename: str = ""
    evalue: str = ""
    traceback: list[str] = []


class _Cell(BaseModel):
    cell_type: str
    source: str | list[str] = ""
    outputs: list[_Output] = []


class _Notebook(BaseModel):
    cells: list[_Cell]


def read_notebook(path: str, text: str) -> Upload:
    try:
        cells = _Notebook.model_validate_json(text).cells
    except ValidationError as error:
        raise Unreadable(path, "it is not a valid notebook", "Save it again, or export it as a .py file") from error
    script = "\n\n".join(filter(None, map(_render, cells))).replace("\0", "\N{REPLACEMENT CHARACTER}") + "\n"
    dropped = any(output.output_type != "error" for cell in cells for output in cell.outputs)
    omitted = (f"The cell outputs of {path} were left out, apart from errors.",) if dropped else ()
    return Upload(files={path[: -len(".ipynb")] + ".py": script}, omitted=omitted)


def _render(cell: _Cell) -> str:
    source = with_lf("".join(cell.source)).rstrip()
    if not source:
        return ""
    if cell.cell_type != "code":
        return f"# %% [markdown]\n{_comment(source)}"
    code = _comment(source) if _FOREIGN_CELL.match(source) else straighten(_without_magics(source))
    errors = [_error(output) for output in cell.outputs if output.output_type == "error"]
    return "\n".join(["# %%", code, *errors])


def _without_magics(source: str) -> str:
    # An indented magic may be its block's only statement.
    return _MAGIC.sub(lambda match: f"{match[1]}pass  # " if match[1] else "# ", source)


def _error(output: _Output) -> str:
    report = "\n".join(output.traceback) or f"{output.ename}: {output.evalue}"
    return _comment("This cell raised:\n" + with_lf(_COLOUR.sub("", report)))


def _comment(text: str) -> str:
    return "\n".join(f"# {line}".rstrip() for line in text.split("\n"))
