"""Reads the public repository, branch or pull request that a request links to. No token is used for that."""

import asyncio
from functools import partial

from tercet_tools.excerpts import excerpt
from tercet_tools.repositories.git import MAX_GIT_FILE_BYTES, Git, GitFailed, with_git
from tercet_tools.repositories.github import pull_diff
from tercet_tools.repositories.hosts import GitHosts, GitLink, git_link
from tercet_tools.units import MIB
from tercet_tools.uploads.archives import MAX_TAR_ENTRIES
from tercet_tools.uploads.kinds import read_as_it_is
from tercet_tools.uploads.trees import Member, cut, read_tree
from tercet_tools.uploads.upload import Repository, Unreadable, Upload
from tercet_tools.web.links import find_links

MAX_SHOWN_LINK_CHARS = 200

_REFUSALS = {b"120000": "it is a link", b"160000": "it is a submodule"}


async def read_repository(text: str, hosts: GitHosts) -> tuple[Upload, str]:
    """The repository's files, or why not; and the text without such links, for whatever reads the others."""
    found = await asyncio.to_thread(lambda: {link: git_link(link, hosts) for link in find_links(text)})
    named = {link: each for link, each in found.items() if each}
    first = next((each for each in named.values() if each.origin in hosts.allowed), None)
    upload, unread = Upload(), {}
    for link, each in named.items():
        if each.origin not in hosts.allowed:
            unread[link] = "its host is not among TERCET_GIT_HOSTS. Send the code as a zip"
        elif each != first:
            unread[link] = "one repository is read for each request"
        elif not upload.files:
            try:
                upload = await _read(each, hosts)
            except GitFailed as error:
                unread[link] = f"{error}. Check the link, or send the code as a zip"
            except Unreadable as error:
                unread[link] = error.reason
    omitted = tuple(f"{excerpt(link, MAX_SHOWN_LINK_CHARS)} was not read: {why}." for link, why in unread.items())
    others = "\n".join(link for link in found if link not in named)
    return upload.plus(Upload(omitted=omitted)), others


async def _read(link: GitLink, hosts: GitHosts) -> Upload:
    upload = await with_git(link.url, partial(_files, link))
    if not upload.files:
        raise GitFailed("it is empty")
    if link.pull:
        diff = await pull_diff(hosts.github, link.path, link.pull)
        upload = upload.plus(await asyncio.to_thread(read_as_it_is, f"pull-{link.pull}.diff", diff))
    return upload.model_copy(update={"published": frozenset({*upload.files, *upload.originals})})


def _files(link: GitLink, git: Git) -> Upload:
    ref, branch = (f"refs/pull/{link.pull}/head", "") if link.pull else _ref(link, git)
    commit = git.fetch(link.url, ref)
    listing = git("ls-tree", "-r", "-l", "-z", commit).split(b"\0", MAX_TAR_ENTRIES)
    if listing.pop():
        raise GitFailed(f"it has over {MAX_TAR_ENTRIES:,} files")
    entries = [(*facts.split(), path) for facts, _, path in (entry.partition(b"\t") for entry in listing)]
    sizes = {blob: int(size) for mode, _, blob, size, _ in entries if mode not in _REFUSALS}
    if sum(sizes.values()) > MAX_GIT_FILE_BYTES:
        raise GitFailed(f"its files hold over {MAX_GIT_FILE_BYTES // MIB} MiB")
    packed, starts, at = git("cat-file", "--batch=", stdin=b"".join(blob + b"\n" for blob in sizes)), {}, 0
    for blob, size in sizes.items():  # Each stands between two line feeds.
        starts[blob], at = at + 1, at + size + 2
    members = (
        Member(
            path.decode(errors="replace"),
            sizes.get(blob, 0),
            partial(cut, packed, starts.get(blob, 0), sizes.get(blob, 0)),
            _REFUSALS.get(mode, ""),
        )
        for mode, _, blob, _, path in entries
    )
    repository = Repository(name=link.path, url=link.url, commit=commit, branch=branch)
    return read_tree(link.path, members, unwrap=False).model_copy(update={"repository": repository})


def _ref(link: GitLink, git: Git) -> tuple[str, str]:
    """What to fetch, and its name if that is a branch. A link to a folder has the folder after the branch."""
    if not link.ref:
        head = git.line("ls-remote", "--symref", "--", link.url, "HEAD").partition("\t")[0]
        return "HEAD", head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""
    parts = link.ref.split("/")
    names = ["/".join(parts[:count]) for count in range(len(parts), 0, -1)]
    wanted = [f"refs/{kind}/{name}" for name in names for kind in ("heads", "tags")]
    present = git.line("ls-remote", "--", link.url, *wanted).split()
    ref = next((each for each in wanted if each in present), parts[0])  # Else it may be a commit's id.
    return ref, ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else ""
