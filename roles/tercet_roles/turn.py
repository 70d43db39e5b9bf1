"""One role's turn, and all that an act may do in it: call its model, use the sandbox, publish."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from tercet_roles.artifacts import Artifact, Body, Pool, Recalled
from tercet_roles.brief import Brief, brief_of
from tercet_roles.effort import EFFORTS, Effort
from tercet_roles.events import Published, Working
from tercet_roles.job import Job
from tercet_roles.library import Profile, Role, Team
from tercet_roles.notes.recalling import as_sections, choose
from tercet_roles.prompts import ROOMY_CONTEXT_TOKENS, Section, compose, handed_over, what_is_asked
from tercet_roles.scope import narrowed, works_on_repository
from tercet_tools.memory.notes import Note
from tercet_tools.models.gateway import Gateway, Reply
from tercet_tools.models.loop import Loop
from tercet_tools.models.model import Model
from tercet_tools.models.tokens import estimate_tokens

MAX_NAMED_OMISSIONS = 4
MAX_PICTURES = 4
PICTURE_TOKENS = 1600


@dataclass(frozen=True)
class Turn:
    job: Job
    pool: Pool
    name: str
    role: Role
    heard: int  # Inbox entries that the team has read.
    depth: int
    assignment: Sequence[Section]  # What the teams above this one handed down.
    convene: Callable[[Job, Team, Pool, Sequence[Section]], Awaitable[None]]

    @property
    def brief(self) -> Brief:
        return brief_of(self.job.request, self.pool)

    @property
    def effort(self) -> Effort:
        return EFFORTS[self.job.request.effort]

    @property
    def speaker(self) -> str:
        return self.role.profile or self.name

    @property
    def profile(self) -> Profile:
        return self.job.tools.library.profiles[self.speaker]

    @property
    def notes(self) -> list[Note]:
        """All that the request called up."""
        return [recalled.note for _, recalled in self.pool.holding(Recalled)]

    def at(self, name: str) -> "Turn":
        """A part of this turn, whose steps have names of their own."""
        return replace(self, job=replace(self.job, journal=self.job.journal.at(name)))

    def apart(self, name: str, *, profile: str | None = None) -> "Turn":
        """One of several lines of work that go on side by side. It has a pool of its own, which ends with it."""
        role = self.role.model_copy(update={"profile": profile or self.role.profile})
        return replace(self.at(name), pool=Pool(self.pool), role=role)

    async def model(self) -> Model:
        return await self.job.tools.models.get(self.profile.model)

    async def roomy(self) -> bool:
        return (await self.model()).context_tokens >= ROOMY_CONTEXT_TOKENS

    async def announce(self, doing: str | None = None) -> None:
        event = Working(role=self.speaker, doing=doing or self.role.doing or "working")
        await self.job.mailbox.emit(self.job.journal.key("working"), event)

    def view(self) -> list[Section]:
        """The hand-offs that this role's prompt may hold."""
        return handed_over(self.pool.of(*self.role.wakes, *self.role.reads))

    def background(self, *left_out: str) -> list[Section]:
        """What the role reads, for an act that shows the drafts and their runs in its own way."""
        return handed_over(self.pool.of(*(kind for kind in self.role.reads if kind not in left_out)))

    async def ask(
        self,
        sections: Sequence[Section],
        task: str = "",
        *,
        max_tokens: int | None = None,
        temperature: float = 0.0,
        seed: int | None = None,
        prefill: str = "",
        stop: Sequence[str] = (),
        about_request: bool = True,
        loop: Loop | None = None,
    ) -> Reply:
        """One model call: what is asked, then `sections`, then the task. What does not fit is cut, and said so."""
        model, profile = await self.model(), self.profile
        system = f"{profile.prompt.strip()}\n{profile.more.strip() if await self.roomy() else ''}".strip()
        reply_tokens = min(max_tokens or model.context_tokens // 8, profile.max_tokens, model.context_tokens // 2)
        pictures = await self._pictures(model) if about_request else []
        room = model.context_tokens - reply_tokens - estimate_tokens(system + prefill) - len(pictures) * PICTURE_TOKENS
        room -= loop.reserved_tokens if loop else 0
        asked = [*await self._recalled(model), *await self._asked(), *self.assignment] if about_request else []
        prompt, shortened = await compose([*asked, *sections], task, room)
        for label in shortened if len(shortened) <= MAX_NAMED_OMISSIONS else ["What you sent"]:
            await self.notice(f"{label} is too long for the model, which saw only part of it.")
        gateway = Gateway(model, self.job.journal, self.job.meter)
        if loop:
            return await loop.run(gateway, system, prompt, pictures, reply_tokens, temperature=temperature, seed=seed)
        return await gateway.ask(
            system,
            prompt,
            max_tokens=reply_tokens,
            temperature=temperature,
            seed=seed,
            prefill=prefill,
            stop=stop if model.continues else (),
            pictures=pictures,
        )

    def artifact(self, kind: str, text: str = "", *, body: Body | None = None, reply: Reply | None = None) -> Artifact:
        return Artifact(
            key=self.job.journal.key(kind),
            kind=kind,
            role=self.speaker if reply else "",
            text=text,
            tokens=reply.prompt_tokens + reply.completion_tokens if reply else 0,
            body=body,
        )

    async def publish(self, *artifacts: Artifact) -> None:
        for artifact in artifacts:
            self.pool.add(artifact)
            await self.job.mailbox.emit(artifact.key, Published(artifact=artifact))

    async def disclaimed(self, text: str) -> str:
        if not (text and self.role.disclaimer):
            return text
        if self.depth:  # The team above may pass this on in its own words.
            await self.notice(self.role.disclaimer)
        return f"{self.role.disclaimer}\n\n{text}"

    async def notice(self, sentence: str) -> None:
        """Tells the person, once in a job, of something that the team could not read or do."""
        artifact = Artifact(key=f"/notice/{sentence}", kind="notice", role="", text=sentence)
        await self.job.mailbox.emit(artifact.key, Published(artifact=artifact))

    async def use(self, notes: Sequence[Note]) -> None:
        """Tells the person which notes the team has drawn on."""
        for artifact, recalled in self.pool.holding(Recalled):
            if recalled.note in notes:
                await self.job.mailbox.emit(artifact.key, Published(artifact=artifact))

    async def remembered(self, note: Note) -> bool:
        """A note can be forgotten or replaced while the job runs."""
        stored = await self.job.tools.memory.get(self.job.request.place.server, note.id)
        return stored is not None and stored.created == note.created

    async def _asked(self) -> list[Section]:
        """No role is shown a whole repository. The team for repositories looks for the rest by itself."""
        shown = await asyncio.to_thread(narrowed, whole := self.brief)
        if shown is not whole and not works_on_repository(whole.request):
            await self.notice("What you sent is too long for the model, which saw only part of it.")
        return await asyncio.to_thread(what_is_asked, shown)

    async def _recalled(self, model: Model) -> list[Section]:
        chosen = [
            note for note in choose(self.notes, self.role.recalls, model.context_tokens) if await self.remembered(note)
        ]
        await self.use(chosen)
        return as_sections(chosen, self.notes)

    async def _pictures(self, model: Model) -> list[bytes]:
        pictures = self.job.request.pictures
        room = min(MAX_PICTURES, model.context_tokens // (2 * PICTURE_TOKENS)) if model.vision else 0
        why = f"the model takes {room} pictures at most" if room else "the model cannot see pictures. Paste its text"
        for name in list(pictures)[room:]:
            await self.notice(f"{name} was not read: {why}.")
        return list(pictures.values())[:room]
