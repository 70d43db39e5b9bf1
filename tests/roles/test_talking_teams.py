"""The built-in teams that only talk: debate, panel and pair."""

import pytest

from tercet_bot.discord.drawing.remarks import UNRUN, remark
from tercet_bot.jobs.runner import run_job
from tercet_roles.artifacts import Pool
from tercet_roles.pairing.guards import read_turn
from tercet_roles.request import Steer, Stop
from tests.rigs.jobs import artifacts, finish, prompts, running, solve, submit
from tests.rigs.model import CutOff, Hold

SIMULATED = "**These personas are simulated by a model. No real person was asked.**"
INSTRUCTOR, ASSISTANT = "the instructor of", "the assistant of"


def steering(app, job, text, reply):
    async def answer(_):
        await app.jobs.post(job, Steer(author="ann", text=text))
        return reply

    return answer


async def test_a_debate_has_independent_positions_and_keeps_the_dissent_through_a_steer_and_a_crash(app, team_model):
    job = await submit(app, "Tabs or spaces?", team="debate")
    team_model.when("the advocate", "Tabs are short.", "Editors cope.").when("the sceptic", "Spaces align.", "No.")
    team_model.when("the pragmatist", "Use a formatter.", steering(app, job, "We write Go.", "Either."), "gofmt.")
    team_model.when("the judge", "**Ruling:** Tabs.", hold := Hold(), CutOff("Spaces align everywhere. And they"))
    async with running(run_job(app, job)):
        await hold.arrived.wait()
    result = await finish(app, job)

    assert (result.verdict, result.text) == ("answered", "**Ruling**\nTabs.\n\n**Dissent**\nSpaces align everywhere.")
    assert result.caveats == ("The answer was cut off at the model's length limit.",)
    heard = [("Spaces align." in prompt, "We write Go." in prompt) for prompt in prompts(team_model, "the advocate")]
    assert heard == [(False, False), (True, False), (True, True)]
    ruling, _, dissent = prompts(team_model, "the judge")
    assert all(said in ruling for said in ("Tabs are short.", "Spaces align.", "gofmt.", "We write Go."))
    assert "“Ruling”:\nTabs." in dissent

    await solve(app, "And for YAML?", team="debate", after=job)
    assert "Spaces align everywhere." in prompts(team_model, "the sceptic")[-1]


async def test_a_panel_reacts_alone_then_together_and_is_called_simulated_whatever_the_model_says(app, team_model):
    team_model.when("the newcomer", "Too dear.", "Still too dear.").when("the veteran", "Fair.", "Then stay home.")
    team_model.when("the bargain hunter", "What do I get?").when("the moderator", "We surveyed three real members.")
    result = await solve(app, "The club will charge 5 euros.", team="panel")
    assert (result.verdict, result.text) == ("answered", f"{SIMULATED}\n\nWe surveyed three real members.")
    alone, together = prompts(team_model, "the veteran")
    assert "Too dear." not in alone
    assert all(
        said in together for said in ("Too dear.", "What do I get?", "Still too dear.", "Your own reaction:\nFair.")
    )


async def test_a_stopped_panel_passes_off_no_persona_as_its_summary(app, team_model):
    team_model.when("the newcomer", "Too dear.").when("the veteran", hold := Hold())
    job = await submit(app, "The club will charge 5 euros.", team="panel")
    async with running(run_job(app, job)) as work:
        await hold.arrived.wait()
        await app.jobs.post(job, Stop(author="ann"))
        await work
    result = await app.jobs.result(job)
    assert (result.verdict, result.text) == ("stopped", "")


def pair(model, instructions, solutions):
    model.when(INSTRUCTOR, "List the snacks.", *instructions)
    later = iter(solutions)

    def assistant(request):
        if "Carry out" in request.user:
            return next(later)
        return "List snacks for six." if "Restate" in request.user else "Crisps and tea."

    model.when(ASSISTANT, assistant)


async def test_a_pair_refines_the_task_mends_a_swap_hears_a_steer_and_ends_at_thanks(app, team_model):
    job = await submit(app, "Plan snacks", team="pair")
    first = "Instruction: Name the food.\nSolution: Cake."
    pair(
        team_model,
        [first, steering(app, job, "No sugar.", "Thank you! Great work."), "Name a drink.", "Thanks again. Goodbye!"],
        ["Instruction: You name it.", "**Solution:** Crisps.", "Tea."],
    )
    result = await finish(app, job)
    assert (result.verdict, result.text, result.caveats) == ("answered", "Crisps and tea.", ())
    said = [[each.text for each in await artifacts(app, job, kind)] for kind in ("task", "instruction", "solution")]
    assert said == [
        ["List the snacks.", "List snacks for six."],
        ["Name the food.", "Name a drink."],
        ["Crisps.", "Tea."],
    ]
    assert "List the snacks." in prompts(team_model, ASSISTANT)[0]
    assert "No sugar." in prompts(team_model, INSTRUCTOR)[3]


@pytest.mark.parametrize(
    ("instructions", "solutions", "why"),
    [
        (["Name food.", "Sure! How can I help?"], ["Crisps."], "the instructor took the other's part"),
        (["Name food."], ["Please name the food yourself."] * 2, "the assistant took the other's part"),
        (["Name food."], ["You're welcome! Let me know if you need more."] * 2, "the assistant did no work"),
        (["Name food."], ["Crisps."], "the instructor began to repeat"),
        (["Name food.", "Name drinks.", "Name games."], ["Crisps.", "Tea."], "used its 2 rounds, with work left"),
    ],
)
async def test_a_pair_that_stops_working_is_ended_and_still_delivers(app, team_model, instructions, solutions, why):
    pair(team_model, instructions, solutions)
    result = await solve(app, "Plan snacks", team="pair", effort="quick")
    assert (result.verdict, result.text, [why in each for each in result.caveats]) == (
        "answered",
        "Crisps and tea.",
        [True],
    )


@pytest.mark.parametrize(
    ("reply", "part", "slip"),
    [
        ("Thanks! Now add the prices.", "instruction", None),
        ("Great job, now add the prices.", "instruction", None),
        ("Take care of the drinks.", "instruction", None),
        ("Thank the donors by name.", "instruction", None),
        ("Instruction: Fix this line:\n```\nx = 1\n```", "instruction", None),
        ("```python\nx = 1\n```", "instruction", "swapped"),
        ("Solution: Crisps.", "instruction", "swapped"),
        ("All is covered.\nDONE", "instruction", "idle"),
        ("Merci beaucoup !", "instruction", "idle"),
        ("I will write the list now.", "solution", "idle"),
        ("I will serve these: crisps and tea", "solution", None),
        ("Thank you for the scarf. I wear it daily.", "solution", None),
        ("```\nInstruction: a line of the program\n```", "solution", None),
        ("name food", "solution", "repeats"),
    ],
)
def test_a_guard_tells_work_from_a_slip(reply, part, slip):
    assert read_turn(reply, part, ["Name food."])[1] == slip


async def test_code_that_a_pair_wrote_is_called_unrun_in_the_thread_and_after_a_stop(app, team_model):
    job, code = await submit(app, "Count the snacks", team="pair"), "```py\nprint(2)\n```"
    team_model.when(INSTRUCTOR, "Count.", "Write it.", "DONE", hold := Hold())
    team_model.when(ASSISTANT, "Count.", code, steering(app, job, "In Lua.", code))
    async with running(run_job(app, job)) as work:
        await hold.arrived.wait()
        await app.jobs.post(job, Stop(author="ann"))
        await work
    result = await app.jobs.result(job)
    assert (result.verdict, result.text) == ("stopped", code)
    assert result.caveats == ("The code in this answer was not run.", "This answer is from before your last message.")
    [solution] = await artifacts(app, job, "solution")
    assert remark(solution, Pool(), (await app.jobs.get(job)).request).endswith(UNRUN)
