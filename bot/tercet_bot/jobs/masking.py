"""Takes the keys out of a request or an addition, whichever front it came from, before it is stored."""

from typing import Any, TypeVar

from tercet_roles.files import is_test_file
from tercet_roles.request import Request, Steer
from tercet_tools.keys import Masker
from tercet_tools.redaction import Redactor

Said = TypeVar("Said", Request, Steer)


def without_keys(said: Said, redact: Redactor) -> Said:
    """Its `unread` tells the person to replace them. Blocks: call it in a thread."""
    masker = Masker(redact)
    changes: dict[str, Any] = {name: masker.text(value) for name, value in said if isinstance(value, str)}
    changes |= _files(said, masker)
    changes["unread"] = tuple(map(masker.text, said.unread))  # One may name a link that holds a password.
    changes["unread"] = masker.warnings + changes["unread"]
    return said.model_copy(update=changes)


def _files(said: Request | Steer, masker: Masker) -> dict[str, Any]:
    request = said if isinstance(said, Request) else None
    files, originals = dict(said.files), dict(request.originals if request else {})
    published = request.published if request else ()
    # What a follow-up inherits was masked when it came, or is the team's own work.
    kept = request.earlier.kept if request and request.earlier else ()
    for name in sorted({*files, *originals} - set(kept)):
        # Tests and published code are full of made-up logins, and would fail without them.
        within = masker.within(name, logins=not (name in published or is_test_file(name)))
        text, content = files.get(name), originals.get(name)
        if text is not None:
            files[name] = within.text(text)
        if content is not None:
            originals[name] = within.content(content)
            if originals[name] == content and files.get(name) != text:
                del originals[name]  # Its bytes hide the key, as a PDF's do. So it is kept as text alone.
    return {"files": files, "originals": originals} if request else {"files": files}
