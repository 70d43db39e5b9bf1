"""The parent's side of the embedded model: has the file fetched, then starts a server or joins one."""

import asyncio
from importlib.util import find_spec
from pathlib import Path

from filelock import AsyncFileLock, FileLock, Timeout

from tercet_tools.extras import install_command
from tercet_tools.models.clients import Client, connect
from tercet_tools.models.discovery import discover
from tercet_tools.models.embedded.children import Child
from tercet_tools.models.embedded.choices import ELSEWHERE, EXTRA_MODULES, TYPICAL_BYTES_PER_TOKEN, Choice, choices_for
from tercet_tools.models.embedded.orders import Address, FetchOrder, ServeOrder
from tercet_tools.models.embedded.room import need_memory
from tercet_tools.models.faults import Endpoint, ModelError
from tercet_tools.models.model import Model
from tercet_tools.models.spec import ModelSpec

CONTEXT_TOKENS = 4096
# Slots do not share a prompt, and on a CPU reading it again costs what writing side by side would save.
SLOTS = 1
START_TIMEOUT_S = 300.0


class Host:
    def __init__(self, spec: ModelSpec, cache: Path) -> None:
        self._spec = spec
        self._folder = cache / "models"
        self._context_tokens = spec.context_tokens or CONTEXT_TOKENS
        self._slots = spec.max_calls or SLOTS
        self._turn = asyncio.Lock()
        self._child: Child | None = None
        self._clients: dict[Address, Client] = {}

    async def open(self) -> Model:
        try:
            await asyncio.to_thread(self._prepare)
            self._name, gguf, self._bytes_per_token = await self._obtain()
            self._order = ServeOrder(
                gguf=gguf, folder=self._folder / "servers", context_tokens=self._context_tokens, slots=self._slots
            )
            client = await self._client()
        except OSError as error:
            fix = "Make that folder writable, or move it with XDG_CACHE_HOME."
            raise ModelError("setup", f"The embedded model cannot use {self._folder} ({error}). {fix}") from error
        _, traits = await discover(client, ModelSpec(name=self._name, base_url=client.endpoint.url))
        # The server gives a slot no more than the model was trained for, whatever the setting says.
        traits = (
            traits.told(input_usd_per_mtok=0.0, output_usd_per_mtok=0.0)
            .under(self._spec)
            .told(context_tokens=min(traits.context_tokens, self._context_tokens), vision=False)
        )
        return Model(traits, self._spec.timeout_s, self._client)

    async def close(self) -> None:
        await self._stop_child()
        for client in self._clients.values():
            await client.close()

    def _prepare(self) -> None:
        if not all(map(find_spec, EXTRA_MODULES)):
            command = f"`{install_command('embedded')}`"
            raise ModelError("setup", f"The embedded model is not installed. Run {command}. {ELSEWHERE}")
        (self._folder / "servers").mkdir(mode=0o700, parents=True, exist_ok=True)

    async def _obtain(self) -> tuple[str, Path, int]:
        if found := await asyncio.to_thread(self._on_disk):
            return found
        choices: list[Choice] = await asyncio.to_thread(choices_for, self._spec.name)
        order = FetchOrder(choices=choices, folder=self._folder, cache_tokens=self._context_tokens * self._slots)
        self._child = await Child.start("fetch", order)
        await self._child.result()
        await self._stop_child()
        if found := await asyncio.to_thread(self._on_disk):
            return found
        raise ModelError("setup", f"Fetching the model ended early, perhaps for want of memory. Try again. {ELSEWHERE}")

    def _on_disk(self) -> tuple[str, Path, int] | None:
        """The model's name, its file, and the memory that each token of context takes."""
        if (path := Path(self._spec.name).expanduser()).is_file():
            return path.stem, path.resolve(), TYPICAL_BYTES_PER_TOKEN
        for choice in choices_for(self._spec.name):
            if (path := choice.path(self._folder)).is_file():
                return path.stem, path.resolve(), choice.bytes_per_token
        return None

    async def _client(self) -> Client:
        """A client of the server that is alive now. If its owner has exited, this process starts the next."""
        async with self._turn:
            address = await asyncio.to_thread(self._running) or await self._start()
            if address not in self._clients:
                self._clients[address] = await connect("openai", Endpoint(address.url, address.key), self._name)
            return self._clients[address]

    def _running(self) -> Address | None:
        try:
            with FileLock(self._order.file("lock"), blocking=False):
                # Removed under the lock, so that nobody takes it for the address of the next server.
                self._order.file("json").unlink(missing_ok=True)
                return None
        except Timeout:
            try:
                return Address.model_validate_json(self._order.file("json").read_bytes())
            except FileNotFoundError:
                return None

    async def _start(self) -> Address:
        try:
            async with asyncio.timeout(START_TIMEOUT_S), AsyncFileLock(self._order.file("start")):
                address = await asyncio.to_thread(self._running) or await self._spawn()
        except TimeoutError:
            address = None
        finally:
            # A server that is still loading would become a second copy once the lock is free.
            if not await asyncio.to_thread(self._running):
                await self._stop_child()
        if address is None:
            raise ModelError(
                "setup",
                f"llama.cpp could not load {self._order.gguf}; its log is {self._order.file('log')}. "
                f"If the file is damaged, delete it and try again. {ELSEWHERE}",
            )
        return address

    async def _spawn(self) -> Address | None:
        await self._stop_child()
        attention_bytes = self._bytes_per_token * self._context_tokens * self._slots
        await asyncio.to_thread(lambda: need_memory(self._name, self._order.gguf.stat().st_size, attention_bytes))
        with await asyncio.to_thread(self._order.file("log").open, "wb") as log:
            self._child = await Child.start("serve", self._order, stderr=log)
        await self._child.result()
        return await asyncio.to_thread(self._running)

    async def _stop_child(self) -> None:
        child, self._child = self._child, None
        if child:
            await child.stop()
