"""The rig itself: starts the bridge, runs the bot, and fails the test on a violation."""

import asyncio
import base64
import contextlib
from fnmatch import fnmatchcase
from unittest import mock

import discord
import yarl
from discord.gateway import DiscordWebSocket
from simcord.builders import UserHandle

from .backend import Backend
from .bridge import Bridge
from .faults import Fault
from .gateway import Gateway
from .places import Server
from .process import Process
from .rest import Rest
from .waiting import OPEN_RIGS, until
from .world import World


class DiscordRig:
    def __init__(self, *, name="Tercet", message_content=False, public=False, ack_s=3):
        """`message_content` and `public` are the portal's switches, and `ack_s` is the time for a first response."""
        self.backend = Backend(name=name, message_content=message_content, public=public, ack_s=ack_s)
        self.world = World(self.backend)
        self.bot, self.owner = UserHandle(self.world, self.backend.bot_user), UserHandle(self.world, self.backend.owner)
        self.token = f"{base64.b64encode(str(self.bot.id).encode()).decode().rstrip('=')}.notreal.{'x' * 38}"
        self.rest, self.gateway = Rest(self.backend, self.token), Gateway(self.backend, self.token)
        self.requests, self.violations, self.pings = self.rest.requests, self.rest.violations, self.rest.pings
        self.connections = self.gateway.log
        self.tasks, self.processes = [], []
        self.exits = contextlib.AsyncExitStack()

    async def __aenter__(self):
        bridge = Bridge(self.rest, self.gateway)
        address = await bridge.start()
        self.api_url = f"http://{address}/api/v10"
        self.gateway_url = self.backend.gateway_url = f"ws://{address}/gateway"
        self.backend.cdn.url = f"http://{address}/cdn"
        self.env = {
            "DISCORD_TOKEN": self.token,
            "TERCET_DISCORD_API_URL": self.api_url,
            "TERCET_DISCORD_GATEWAY_URL": self.gateway_url,
        }
        # No client in this process can reach Discord, and whatever the bot sets here is undone afterwards.
        self.exits.enter_context(mock.patch.object(discord.http.Route, "BASE", self.api_url))
        self.exits.enter_context(mock.patch.object(DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(self.gateway_url)))
        self.exits.enter_context(mock.patch.object(discord.Asset, "BASE", self.backend.cdn.url))
        self.exits.push_async_callback(bridge.stop)
        self.exits.push_async_callback(self.gateway.drop)
        OPEN_RIGS.append(self)
        return self

    async def __aexit__(self, kind, error, trace):
        __tracebackhide__ = True
        OPEN_RIGS.remove(self)
        await self.exits.aclose()
        problem = "\n".join(["The bot broke Discord's rules:", *self.violations])
        if error is None:
            self.raise_crash()
            assert not self.violations, problem
        elif self.violations:
            error.add_note(problem)

    def server(self, name="Server"):
        return Server(self.world, self.backend.create_guild(name))

    async def run(self, coroutine):
        """Runs a bot in this loop, and returns its task once it has connected. Leaving the rig cancels it."""
        before = self.connections.count("IDENTIFY")
        task = asyncio.create_task(coroutine)
        self.tasks.append(task)
        self.exits.push_async_callback(self.stop, task)
        await until(lambda: self.connections.count("IDENTIFY") > before or task.done())
        self.raise_crash()
        return task

    async def stop(self, task):
        task.cancel()
        await asyncio.wait([task])

    async def connect(self, client):
        """Logs a discord.py client in, and returns it once it is ready."""

        async def serve():
            async with client:
                await client.start(self.token)

        await self.run(serve())
        await until(client.is_ready)
        return client

    async def spawn(self, argv, env=None, *, cwd=None, connect=True):
        """Starts a bot's process with `rig.env`, then `env` (None unsets), and returns once it has connected."""
        process = Process(self.gateway, argv, self.env | (env or {}), cwd)
        self.processes.append(process)
        self.exits.push_async_callback(process.close)
        await process.start(connect=connect)
        return process

    def raise_crash(self):
        for task in self.tasks:
            if task.done() and not task.cancelled() and task.exception():
                self.tasks.remove(task)
                raise task.exception()

    def sent(self, route="*"):
        """The requests that match a pattern such as `PATCH /channels/*/messages/*`."""
        return [request for request in self.requests if fnmatchcase(request.route, route)]

    def fail(self, route, status, **options):
        """Fails the next request that matches. The options are the fields of `Fault`."""
        fault = Fault(route, status, **options)
        self.rest.faults.planned.append(fault)
        return fault

    def fail_at_random(self, seed, rate=0.2):
        self.rest.faults.scatter(seed, rate)

    def jump(self, seconds):
        """Moves Discord's clock on. The bot's stays where it is."""
        self.backend.advance_clock(seconds)

    @contextlib.asynccontextmanager
    async def outage(self, *, resume=True):
        """Cuts the gateway for the block, then waits for the bot. Without `resume`, the block's events are lost."""
        before = len(self.connections)
        self.gateway.open.clear()
        await self.gateway.drop()
        if not resume:
            self.gateway.sessions.clear()
        try:
            yield
        finally:
            self.gateway.open.set()
        await until(lambda: len(self.connections) > before)

    def redeliver(self, what):
        """Sends the event that announced a message or an interaction once more."""
        for _, event, payload in self.backend.transcript:
            if (
                event in ("MESSAGE_CREATE", "INTERACTION_CREATE")
                and isinstance(payload, dict)
                and payload["id"] == str(what.id)
            ):
                self.gateway.broadcast(event, payload)
                return
        raise LookupError(f"No event announced {what}")

    def report(self):
        lines = []
        for channel_id, stored in self.backend.messages.items():
            lines.append(f"--- #{self.backend.channels[channel_id].name or 'DM'} ({channel_id})")
            lines += [str(self.world.message(channel_id, m.id)) for m in stored.values() if m.type != 21]
        lines += ["--- Last requests", *map(str, self.requests[-15:]), f"--- Gateway: {self.connections}"]
        lines += [f"--- Violation: {violation}" for violation in self.violations]
        lines += [f"--- Process (exit code {p.returncode})\n{p.output[-4000:]}" for p in self.processes]
        return "\n".join(lines)
