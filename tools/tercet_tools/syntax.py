"""The one way to Python's parser, for any thread and for untrusted text. Nothing here runs it."""

import ast
import threading
import warnings

MAX_SOURCE_CHARS = 500_000
MAX_TREE_DEPTH = 100  # `ast.unparse` and our own walks recurse.
MAX_INTEGER_BITS = 10_000  # Python refuses to print much longer ones.

Function = ast.FunctionDef | ast.AsyncFunctionDef

# In Python 3.11.7, two parses at once can raise SystemError. Nor is `catch_warnings` safe on two threads.
_one_at_a_time = threading.Lock()


def module_of(source: str) -> ast.Module:
    with _one_at_a_time, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def expression_of(source: str) -> ast.expr:
    with _one_at_a_time, warnings.catch_warnings(action="ignore"):
        return ast.parse(source, mode="eval").body


def parse_module(text: str) -> ast.Module | None:
    """The tree of `text`, or None if it is not Python or is over a limit."""
    if len(text) > MAX_SOURCE_CHARS:
        return None
    try:
        tree = module_of(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return tree if _within_limits(tree) else None


def parse_expression(text: str) -> ast.expr | None:
    match parse_module(text.strip()):
        case ast.Module(body=[ast.Expr(value=node)]):
            return node
    return None


def last_name(node: ast.AST | None) -> str:
    """`isclose` for `isclose`, `math.isclose` and `math.isclose(a, b)`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def first_line(node: ast.stmt) -> int:
    """Where a statement starts, its decorators included."""
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def is_filler(node: ast.stmt) -> bool:
    """Whether the statement is `pass`, `...` or a docstring."""
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def syntax_error(text: str) -> SyntaxError | None:
    """Why `text` does not compile, if it does not."""
    try:
        with _one_at_a_time, warnings.catch_warnings(action="ignore"):
            compile(text.removeprefix("\ufeff"), "draft", "exec", dont_inherit=True)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return SyntaxError("it is not text that Python can read")
    return None


def names_in(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def attributes_of(name: str, tree: ast.AST) -> set[str]:
    """What is read from `name` with a dot."""
    dotted = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return {node.attr for node in dotted if isinstance(node.value, ast.Name) and node.value.id == name}


def bound_names(tree: ast.AST) -> set[str]:
    """Every name that is given a value anywhere in `tree`, in any scope."""
    names: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.add(node.name)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                names.add(name)
    return names


def _within_limits(tree: ast.AST) -> bool:
    level = [tree]
    for _ in range(MAX_TREE_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        if any(_is_huge(node) for node in level):
            return False
        if not level:
            return True
    return False


def _is_huge(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, int) and node.value.bit_length() > MAX_INTEGER_BITS
