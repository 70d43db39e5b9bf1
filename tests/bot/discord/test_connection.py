"""Where discord.py needs help."""

import asyncio

from tercet_bot.discord.connection import connection
from tercet_bot.discord.portal import look_up
from tercet_bot.settings import load_settings
from tests.rigs.discord import until


async def test_a_request_that_is_cancelled_under_the_global_limit_does_not_hold_all_others(stage, monkeypatch, caplog):
    scene = await stage()
    rig, general = scene.rig, scene.general
    for name, value in rig.env.items():
        monkeypatch.setenv(name, str(value))
    settings = load_settings()
    async with connection(settings, await look_up(settings)) as client:
        await client.get_a_head_start()
        await client.logged_in.wait()
        channel = client.get_partial_messageable(general.id)
        rig.fail("POST */messages", 429, is_global=True, retry_after_s=3600)
        sending = asyncio.create_task(channel.send("first"))
        await until(lambda: "Global rate limit has been hit" in caplog.text)
        sending.cancel()
        await asyncio.wait([sending])
        await channel.send("second")
    assert [message.text for message in general.history()] == ["second"]
