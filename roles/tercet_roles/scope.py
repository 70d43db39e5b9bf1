"""Which requests are about a repository, and how much of one any other team is shown."""

from dataclasses import replace

from tercet_roles.brief import Brief
from tercet_roles.files import LONG_PASTE, is_module, is_test_file
from tercet_roles.request import DEFAULT_TEAM, Request
from tercet_tools.repositories.maps import Map
from tercet_tools.repositories.symbols import is_code
from tercet_tools.repositories.views import listing

TEAM = "repository"
MAX_LOOSE_SOURCES = 6
MAX_REWRITTEN_CHARS = 30_000  # A longer file is edited in parts.
MAX_SHOWN_FILES = 30
CHOSEN_FILES = 8
OTHERS = "(a list of the other files)"

_SETS_UP_TESTS = ("conftest.py", "pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")


def team_of(request: Request) -> str:
    return TEAM if works_on_repository(request) else request.team


def works_on_repository(request: Request) -> bool:
    """The default team hands over what it could not show whole, or could not test as its authors do."""
    if request.team != DEFAULT_TEAM:
        return request.team == TEAM
    written = set(request.earlier.delivered if request.earlier else ())
    code = [path for path in request.files if path not in written and is_code(path)]
    sources = [path for path in code if not is_test_file(path)]
    if len(sources) > MAX_LOOSE_SOURCES or any(len(request.files[path]) > MAX_REWRITTEN_CHARS for path in sources):
        return True
    is_tree = request.repository or any("/" in path for path in code) or request.files.keys() & _SETS_UP_TESTS
    is_tested = len(sources) < len(code) and any(map(is_module, sources))
    return bool((request.repository and request.repository.url) or (is_tree and is_tested))


def narrowed(brief: Brief) -> Brief:
    """Of many files, those that bear on the request or on a diff among them, and a list of the rest."""
    if len(brief.files) <= MAX_SHOWN_FILES:
        return brief
    loose = [path for path in brief.files if path == LONG_PASTE or ("/" not in path and path.endswith(".diff"))]
    said = "\n".join([brief.request.quoted, brief.text, *(brief.files[path] for path in loose)])
    chosen = [find.path for find in Map(brief.files).choose(said)[:CHOSEN_FILES]]
    files = {path: brief.files[path] for path in (*loose[:CHOSEN_FILES], *brief.delivered, *chosen)}
    return replace(brief, files=files | {OTHERS: listing(brief.files.keys() - files.keys())})
