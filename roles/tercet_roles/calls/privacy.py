"""What a job has read that is private. Once there is any, nothing goes out without a person's press."""

from collections.abc import Iterable

from tercet_roles.artifacts import Artifact
from tercet_roles.handoffs.call import Called
from tercet_roles.job import Job
from tercet_roles.request import Steer

_NOTE, _SERVICE = "/note.", "/private/"


def note_key(id: str) -> str:
    return f"{_NOTE}{id}"


def call_key(path: str, private_to: str) -> str:
    return f"{_SERVICE}{private_to}{path}" if private_to else f"{path}/step"


def services_read(artifacts: Iterable[Artifact]) -> set[str]:
    return {each.body.private_to for each in artifacts if isinstance(each.body, Called)} - {""}


async def what_is_private(job: Job, receiver: str = "") -> str:
    """A sentence for the person, or nothing. What a service gave may go back to that service.

    It goes by the keys of the job's stored events, which hold what any role of any nested team was shown.
    """
    steers = [entry for entry in await job.mailbox.read(0) if isinstance(entry, Steer)]
    request, keys = job.request, job.mailbox.emitted
    audiences = request.sources.audiences.union(*(steer.sources.audiences for steer in steers))
    services = {key.split("/")[2] for key in keys if key.startswith(_SERVICE)}
    services |= set(request.earlier.services if request.earlier else ())
    read = {
        "files": request.files or request.pictures or any(steer.files for steer in steers),
        "notes from memory": request.sources.notes or any(key.startswith(_NOTE) for key in keys),
        "messages from other channels": audiences - {request.place.audience},
        **{f"data from {name}": True for name in sorted(services - {receiver})},
    }
    if found := [what for what, was_read in read.items() if was_read]:
        return f"This job has read {' and '.join(found)}."
    return "This place is kept to a local model." if job.tools.kept_local else ""
