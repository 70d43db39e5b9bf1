"""Which import gives a standard name that a piece of code uses."""

import importlib

# fmt: off
_MODULES = frozenset({
    "abc", "argparse", "array", "ast", "asyncio", "base64", "binascii", "bisect", "calendar", "cmath", "collections",
    "contextlib", "copy", "csv", "dataclasses", "datetime", "decimal", "difflib", "enum", "fnmatch", "fractions",
    "functools", "glob", "hashlib", "heapq", "hmac", "html", "inspect", "io", "ipaddress", "itertools", "json",
    "logging", "math", "operator", "os", "pathlib", "pickle", "pprint", "queue", "random", "re", "secrets", "shlex",
    "shutil", "statistics", "string", "struct", "subprocess", "sys", "tempfile", "textwrap", "threading", "time",
    "traceback", "typing", "unicodedata", "unittest", "uuid", "warnings", "zlib",
})
# fmt: on
_MEMBERS = {
    "abc": "ABC abstractmethod",
    "bisect": "bisect_left bisect_right insort",
    "collections": "ChainMap Counter OrderedDict defaultdict deque namedtuple",
    "contextlib": "contextmanager suppress",
    "copy": "deepcopy",
    "dataclasses": "asdict dataclass field",
    "datetime": "date datetime timedelta timezone",
    "decimal": "Decimal ROUND_DOWN ROUND_HALF_EVEN ROUND_HALF_UP",
    "enum": "Enum IntEnum auto",
    "fractions": "Fraction",
    "functools": "cache cached_property cmp_to_key lru_cache partial reduce total_ordering wraps",
    "heapq": "heapify heappop heappush nlargest nsmallest",
    "io": "BytesIO StringIO",
    "itertools": "accumulate chain combinations groupby islice pairwise permutations product zip_longest",
    "math": "ceil comb cos factorial floor gcd hypot inf isqrt lcm log10 log2 pi prod sin sqrt tan",
    "operator": "attrgetter itemgetter",
    "pathlib": "Path",
    "random": "randint randrange shuffle",
    "string": "ascii_letters ascii_lowercase ascii_uppercase punctuation",
    "time": "perf_counter sleep",
    "typing": "Any Callable ClassVar DefaultDict Deque Dict Final FrozenSet Generator Generic Hashable Iterable "
    "Iterator List Literal Mapping NamedTuple Optional Protocol Sequence Set Tuple Type TypeVar TypedDict Union",
}
_HOME = {name: module for module, names in _MEMBERS.items() for name in names.split()}
STANDARD_NAMES = _MODULES | _HOME.keys()


def standard_import(name: str, attributes: set[str]) -> str | None:
    """The statement that defines `name`, given the attributes that are read from it.

    They tell `datetime.now()` from `datetime.date(...)`, and a stray variable in `string.lower()` from the module.
    """
    if name in _MODULES and attributes:
        module = importlib.import_module(name)  # Only ever one of the standard modules above.
        if all(hasattr(module, attribute) for attribute in attributes):
            return f"import {name}"
    if name not in _HOME:
        return None
    member = getattr(importlib.import_module(_HOME[name]), name)
    fits = all(hasattr(member, attribute) for attribute in attributes)
    return f"from {_HOME[name]} import {name}" if fits else None
