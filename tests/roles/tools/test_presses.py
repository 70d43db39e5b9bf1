"""Calls that wait for a person: those that change something, and all that go out once something private was read."""

import pytest

from tercet_bot.jobs.rules import Rules
from tercet_bot.jobs.runner import run_job
from tercet_roles.acts.using import REFUSE
from tercet_roles.events import Asked
from tercet_roles.request import Answer, Sources, Steer
from tercet_tools.memory.notes import Note
from tercet_tools.toolbox.dispatch import DECLINED, REPEATED, UNKNOWN
from tests.rigs.jobs import app_with, finish, question_of, running, solve, solved, submit
from tests.rigs.model import Hold
from tests.rigs.repository import calls, results
from tests.rigs.tools import SOLVER, press, shown_in

LOOK = "pets_getPet", {"id": "7"}
ATTENDED = {"team": "tools", "attended": True}


def add(name):
    return "pets_addPet", {"body": {"name": name}}


@pytest.fixture
async def app(pets):
    async with app_with(services={"pets": pets.service(), "zoo": pets.service(public=True)}) as app:
        yield app


async def test_a_press_allows_the_one_call_that_was_shown_and_one_no_holds(app, pets, team_model):
    hidden = "Rex\u200b\ufe01\U000e0041 ``` @everyone é"
    team_model.when(SOLVER, calls(add(hidden), add(hidden), add("Tom"), add("Kit"), LOOK), "I added them all.")
    job = await submit(app, "Add Rex", **ATTENDED)
    first = await press(app, job)
    assert (shown_in(first), first.options[first.default], pets.requests) == (add(hidden)[1], REFUSE, [])
    assert "Rex\\u200b\\ufe01\\udb40\\udc41 \\u0060\\u0060\\u0060 @everyone é" in first.text
    await app.jobs.post(job, Answer(author="ann", question=first.question, option=0))
    assert shown_in(await press(app, job, REFUSE)) == add("Tom")[1]
    result = await finish(app, job)
    added, repeated, *declined, looked = results(team_model.requests[-1])
    assert (repeated, declined, looked) == (REPEATED + added, [DECLINED] * 2, "Got GET /v1/pets/7")
    assert [request.split()[0] for request in pets.requests] == ["POST", "GET"]
    assert result.caveats == ("A call of pets.addPet was not made: it was not allowed.",)


async def test_silence_a_written_yes_an_empty_seat_and_a_call_too_long_to_show_all_mean_no(pets, team_model):
    services = {"pets": pets.service()}
    team_model.when(SOLVER, lambda request: "Done." if results(request) else calls(add("Rex")))
    async with app_with(services=services, question_timeout_s=-1) as app:
        assert "was not allowed" in (await solve(app, "Add Rex", **ATTENDED)).caveats[0]
        assert "nobody is there" in (await solve(app, "Add Rex", team="tools")).caveats[0]
    async with app_with(services=services) as app:
        await question_of(app, job := await submit(app, "Add Rex", **ATTENDED))
        await app.jobs.post(job, Steer(author="ann", text="yes"))
        await press(app, job, REFUSE)  # The message starts a new turn, which asks again.
        await finish(app, job)
        team_model.when(SOLVER, calls(add("x" * 1200)), "Done.")
        await solve(app, "Add Rex", **ATTENDED)
        assert "keep it under 1,200 characters" in results(team_model.requests[-1])[0]
    assert pets.requests == []


async def test_a_call_that_a_crash_cut_short_is_never_made_again(app, pets, team_model):
    team_model.when(SOLVER, calls(add("Rex")), calls(add("Rex")), "Done.")
    pets.answers.append(hold := Hold())
    await press(app, job := await submit(app, "Add Rex", **ATTENDED))
    async with running(run_job(app, job)):
        await hold.arrived.wait()
    result = await finish(app, job)
    assert (len(pets.requests), results(team_model.requests[-1])) == (1, [UNKNOWN, REPEATED + UNKNOWN])
    assert "Check whether it was done" in result.caveats[0]


async def test_nothing_goes_out_unpressed_once_a_job_has_read_something_private(app, pets, team_model):
    async def reason(*before, text="Find it", **fields):
        team_model.when(SOLVER, calls(*before, ("zoo_getPet", {"id": "secret"})), "Found.")
        job = await submit(app, text, **ATTENDED, **fields)
        await run_job(app, job)
        asked = [event.text for event in await app.jobs.events(job) if isinstance(event, Asked)]
        return asked[0].partition("This job has read ")[2].partition(".")[0] if asked else None

    assert await reason(files={"pay.txt": "1"}) == "files"
    assert await reason(sources=Sources(audiences=frozenset({"99"}))) == "messages from other channels"
    assert await reason(LOOK) == "data from pets"
    team_model.when(SOLVER, calls(LOOK), "A cat.")
    assert await reason(after=await solved(app, "Look", team="tools")) == "data from pets"
    await app.tools.memory.add("1", [Note(text="The wombat's password is hunter.")])
    assert await reason(text="What is the wombat's password?") == "notes from memory"
    assert await reason(("memory", {"query": "wombat password"})) == "notes from memory"
    assert not any("secret" in request for request in pets.requests)
    assert await reason(("zoo_getPet", {"id": "7"}), ("memory", {"query": "giraffes"})) is None
    assert pets.requests[-1] == "GET /v1/pets/secret"
    await app.servers.change("1", Rules, lambda rules: rules.model_copy(update={"local": True}))
    team_model.when(SOLVER, calls(LOOK))
    assert "kept to a local model" in (await question_of(app, await submit(app, "Look", **ATTENDED))).text


async def test_a_message_from_another_channel_is_private_also_when_it_is_added_later(app, pets, team_model):
    team_model.when(SOLVER, calls(("zoo_getPet", {"id": "secret"})))
    job = await submit(app, "Find it", **ATTENDED)
    await app.jobs.post(job, Steer(author="ann", text="See this", sources=Sources(audiences=frozenset({"99"}))))
    assert "read messages from other channels" in (await question_of(app, job)).text
    assert pets.requests == []


async def test_a_replay_asks_nothing_about_a_call_made_before_the_private_reading(app, pets, team_model):
    team_model.when(SOLVER, calls(("zoo_getPet", {"id": "1"}), LOOK, ("zoo_getPet", {"id": "2"})), "Found.")
    job = await submit(app, "Find it", **ATTENDED)
    assert shown_in(await press(app, job)) == {"id": "2"}
    await finish(app, job)
    assert pets.requests == ["GET /v1/pets/1", "GET /v1/pets/7", "GET /v1/pets/2"]
