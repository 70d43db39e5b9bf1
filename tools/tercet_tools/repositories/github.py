"""GitHub: the diff of a public pull request, and opening a draft one. The token is used here and nowhere else."""

import base64
import hashlib
import json
from dataclasses import astuple, dataclass
from functools import partial
from http import HTTPStatus
from typing import Any

import aiohttp
from yarl import URL

from tercet_tools.errors import InputError
from tercet_tools.repositories.git import Git, GitFailed, with_git
from tercet_tools.repositories.hosts import GitHub
from tercet_tools.units import MIB
from tercet_tools.uploads.upload import Repository

API_TIMEOUT_S = 20.0
MAX_ANSWER_BYTES = 2 * MIB
MAX_DETAIL_CHARS = 200
JSON, DIFF = "application/vnd.github+json", "application/vnd.github.diff"
ACCESS = "The token needs write access to the repository's contents and pull requests"
MOVED = (HTTPStatus.MOVED_PERMANENTLY, HTTPStatus.TEMPORARY_REDIRECT)


class Limited(GitFailed):
    """Without a token GitHub takes 60 calls an hour. Its own words are not passed on: they hold our address."""

    def __init__(self) -> None:
        super().__init__("GitHub takes no more requests from me for now, at most for an hour")


@dataclass(frozen=True)
class Proposal:
    """All that a pull request would make public."""

    repository: Repository
    branch: str
    title: str
    body: str
    patch: bytes
    time: int  # The commit's, so that a second try makes the very same commit.

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(astuple(self)).encode()).hexdigest()[:32]


def takes_pulls(github: GitHub, repository: Repository) -> bool:
    listed = repository.name.lower() in github.repositories and repository.url == f"{github.url}/{repository.name}.git"
    return bool(github.token and listed and repository.branch)


async def pull_diff(github: GitHub, name: str, number: str) -> bytes:
    status, content = await _call(github, "GET", f"{name}/pulls/{number}", {"Accept": DIFF})
    if status == HTTPStatus.NOT_ACCEPTABLE:
        raise GitFailed("GitHub gives no diff of over 300 files or 20,000 lines")
    if status != HTTPStatus.OK:
        raise GitFailed(f"GitHub answered with HTTP {status} when asked for the diff")
    return content


async def open_draft(github: GitHub, proposal: Proposal) -> int:
    """The pull request's number. A second call opens no second one."""
    name = proposal.repository.name
    if not (github.token and takes_pulls(github, proposal.repository)):
        raise InputError(f"I may not open pull requests on {name}. My operator lists those where I may.")
    token = github.token.get_secret_value()
    headers = {"Accept": JSON, "Authorization": f"Bearer {token}"}
    login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    ours = {"head": f"{name.partition('/')[0]}:{proposal.branch}", "state": "all"}
    wanted = {"title": proposal.title, "body": proposal.body, "head": proposal.branch, "draft": True}

    async def find() -> int | None:
        pulls = _read(*await _call(github, "GET", f"{name}/pulls", headers, params=ours))
        return int(pulls[0]["number"]) if pulls else None

    try:
        if number := await find():
            return number
        config = {"http.extraHeader": f"Authorization: Basic {login}"}
        await with_git(proposal.repository.url, partial(_push, proposal), config)
        wanted["base"] = proposal.repository.branch
        status, content = await _call(github, "POST", f"{name}/pulls", headers, json=wanted)
        # Two managers may press at once.
        raced = await find() if status == HTTPStatus.UNPROCESSABLE_ENTITY else None
        return raced or int(_read(status, content)["number"])
    except Limited as error:
        raise InputError(f"No pull request was opened on {name}: {error}. Press again later.") from error
    except GitFailed as error:
        said = str(error).replace(token, "")
        raise InputError(f"No pull request was opened on {name}: {said}. {ACCESS}. You can press again.") from error


def _push(proposal: Proposal, git: Git) -> None:
    """The patch that was handed over, on the commit that was tested. It never forces, so it overwrites nothing."""
    url = proposal.repository.url
    base = git.fetch(url, proposal.repository.commit)
    git("read-tree", base)
    git("apply", "--cached", "--whitespace=nowarn", stdin=proposal.patch)
    facts = {"NAME": "Tercet", "EMAIL": "tercet@tercet.invalid", "DATE": f"@{proposal.time} +0000"}
    env = {f"GIT_{who}_{fact}": value for who in ("AUTHOR", "COMMITTER") for fact, value in facts.items()}
    commit = git.line("commit-tree", git.line("write-tree"), "-p", base, stdin=f"{proposal.title}\n".encode(), env=env)
    git("push", "--quiet", "--", url, f"{commit}:refs/heads/{proposal.branch}")


async def _call(github: GitHub, method: str, path: str, headers: dict[str, str], **more: Any) -> tuple[int, bytes]:
    headers = {"User-Agent": "Tercet", "X-GitHub-Api-Version": "2022-11-28", **headers}
    try:
        async with aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(API_TIMEOUT_S)) as session:
            response = await session.request(method, f"{github.api_url}/repos/{path}", allow_redirects=False, **more)
            # A repository that was renamed. No other redirect is followed, least of all with the token.
            moved = response.headers.get("Location", "")
            if response.status in MOVED and moved.startswith(f"{github.api_url}/"):
                response = await session.request(method, URL(moved).with_query(None), allow_redirects=False, **more)
            content = await _content(response)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise GitFailed("GitHub did not answer") from error
    is_refused = response.status in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)
    if is_refused and b"rate limit" in content:
        raise Limited
    return response.status, content


async def _content(response: aiohttp.ClientResponse) -> bytes:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > MAX_ANSWER_BYTES:
            raise GitFailed(f"GitHub's answer has over {MAX_ANSWER_BYTES // MIB} MiB")
    return bytes(content)


def _read(status: int, content: bytes) -> Any:
    try:
        answer = json.loads(content)
    except ValueError:
        answer = None
    if status in (HTTPStatus.OK, HTTPStatus.CREATED) and answer is not None:
        return answer
    match answer:
        case {"errors": [{"field": str(field), "code": "invalid"}, *_]}:  # As when the base branch has been deleted.
            raise GitFailed(f"GitHub answered with HTTP {status} (its {field[:MAX_DETAIL_CHARS]} is invalid)")
        case {"errors": [{"message": str(detail)}, *_]} | {"message": str(detail)}:
            raise GitFailed(f"GitHub answered with HTTP {status} ({detail[:MAX_DETAIL_CHARS]})")
    raise GitFailed(f"GitHub answered with HTTP {status}")
