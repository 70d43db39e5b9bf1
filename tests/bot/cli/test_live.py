"""`tercet doctor --live`, on the wire bridge."""

import re

import pytest

from tercet_bot.discord import live_check, personas
from tests.rigs.command import invoke
from tests.rigs.discord import DiscordRig

STEPS = "gateway channel message thread avatars persona card file clean-up".split()


@pytest.fixture
async def rig(environment, monkeypatch):
    monkeypatch.setattr(live_check, "STEP_TIMEOUT_S", 3600)  # A slow machine must not change the report.
    monkeypatch.setattr(personas, "SPEAKING_TIMEOUT_S", 3600)
    async with DiscordRig() as rig:
        for name, value in rig.env.items():
            monkeypatch.setenv(name, value)
        rig.home = rig.server("Secret Society")
        rig.channel = rig.home.channel("back-room")
        yield rig


async def check(rig, channel=None):
    """The exit code, each step's state, and the report, which must be safe to publish."""
    ran = await invoke("doctor", "--live", channel or str(rig.channel.id))
    tokens = [request.route.split("/")[3] for request in rig.sent("POST /webhooks/*")]
    assert not [word for word in (rig.token, "Secret", "back-room", *tokens) if word in ran.stdout]
    assert not re.search(r"\d{15}", ran.stdout)
    return (
        ran.returncode,
        {name: state for state, name in re.findall(r"(?m)^(ok|warning|fault) +(\S+)", ran.stdout)},
        ran.stdout,
    )


async def test_every_step_is_taken_and_reported_and_only_an_empty_archived_thread_is_left(rig):
    code, states, said = await check(rig, f"https://discord.com/channels/{rig.home.id}/{rig.channel.id}")
    assert (code, states) == (0, dict.fromkeys(STEPS, "ok")), said
    assert re.match(r"Tercet \d.*, discord.py \d.*, Python \d", said)
    assert "HTTP" not in said
    [thread] = rig.channel.threads
    assert (rig.channel.history(), thread.history(), thread.archived, rig.channel.webhooks) == ([], [], True, [])
    assert [len(rig.sent(route)) for route in ("POST /webhooks/*", "PATCH /channels/*/messages/*")] == [1, 1]
    assert (rig.connections, rig.pings) == (["IDENTIFY"], [])


async def test_with_manage_threads_nothing_is_left_but_the_webhook_that_was_there(rig):
    rig.home.permit(rig.home.bot_role, manage_threads=True)
    webhook = rig.backend.create_webhook(rig.channel.id, "Tercet", rig.bot.id)
    assert (await check(rig, f"<#{rig.channel.id}>"))[0] == 0
    assert (rig.channel.history(), rig.channel.threads, rig.channel.webhooks) == ([], [], [webhook])


async def test_a_fallback_and_a_refusal_are_reported_and_hide_no_later_step(rig):
    rig.fail("POST /webhooks/*", 400, code=50035)
    rig.fail("PATCH /channels/*/messages/*", 403, code=50013)
    code, states, said = await check(rig)
    assert (code, states) == (1, dict.fromkeys(STEPS, "ok") | {"persona": "warning", "card": "fault"}), said
    assert "POST /api/v10/webhooks/{id}/{token}: HTTP 400, code 50035" in said
    assert "PATCH /api/v10/channels/{id}/messages/{id}: HTTP 403, code 50013" in said
    assert rig.channel.history() == rig.channel.threads[0].history() == []


async def test_a_missing_permission_is_named_and_what_was_posted_is_still_deleted(rig):
    rig.channel.permit(rig.bot, create_public_threads=False)
    code, states, said = await check(rig)
    assert (code, states["thread"], states["clean-up"], rig.channel.history()) == (1, "fault", "ok", []), said
    assert "lacks Create Public Threads" in said
    assert "avatars, persona, card, file" in said


async def test_what_could_not_be_removed_is_a_fault(rig):
    rig.fail(f"DELETE /channels/{rig.channel.id}/messages/*", 403, code=50013)
    code, states, _ = await check(rig)
    assert (code, states["clean-up"], rig.channel.webhooks) == (1, "fault", [])


async def test_a_wrong_channel_gets_the_fix_and_uses_no_session(rig):
    for channel in (rig.home.channel("help", "forum").id, rig.home.channel("staff", private_to=[]).id, 12345):
        code, states, said = await check(rig, str(channel))
        assert (code, states["gateway"], "Copy Link" in said) == (1, "fault", True), said
    ran = await invoke("doctor", "--live", "general")
    assert (ran.returncode, "Copy Link" in ran.stderr, rig.connections) == (2, True, [])


async def test_it_runs_on_the_channels_own_shard(rig):
    rig.backend.shards = next(count for count in range(2, 100) if (rig.home.id >> 22) % count)
    assert ((await check(rig))[0], rig.connections) == (0, ["IDENTIFY"])
