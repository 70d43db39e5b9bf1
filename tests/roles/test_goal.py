"""A goal's task list, and its verdict."""

from tercet_bot.jobs.runner import run_job
from tercet_roles.artifacts import Artifact, Pool
from tercet_roles.goals.results import RETOLD, with_agenda
from tercet_roles.handoffs.agenda import Agenda, Task
from tercet_roles.request import Answer, Steer, Stop
from tercet_roles.result import Result
from tests.rigs.jobs import artifacts, finish, outcomes, prompts, question_of, running, solve, submit
from tests.rigs.model import Hold
from tests.rigs.script import fenced

GOAL = "Get me double(n) and half(n): double(2) == 4, half(4) == 2"
DOUBLE, HALF = "def double(n):\n    return 2 * n\n", "def half(n):\n    return n // 2\n"
TWO = "1. [code] Write the function double(n)\n2. [code] Write the function half(n)"


def coordinator(model, *lists, summary="Here you are."):
    lists = list(lists)

    def reply(request):
        if "what came of the tasks" in request.user:
            return summary
        return lists.pop(0) if lists[1:] else lists[0]

    model.when("the coordinator", reply)


async def test_tasks_are_reordered_handed_to_teams_and_joined_also_across_a_crash(app, team_model):
    reordered = "1. [panel] Ask what people think of halves\n2. [code] Write the function half(n)"
    rest = "1. [code] Write the function double(n)\n2. ○ [code] Write the function half(n)\n3. Write more"
    summary = f"Both are here. I tested them on all numbers.\n{fenced(DOUBLE.replace('2', '3'))}"
    coordinator(team_model, TWO, reordered, rest, "DONE", summary=summary)
    team_model.when("on a panel", "Round down.").when("the moderator", "They want it rounded down.")
    team_model.when("programmer", fenced(DOUBLE, "double.py"), hold := Hold(), fenced(HALF, "half.py"))
    job = await submit(app, GOAL, team="goal")
    async with running(run_job(app, job)):
        await hold.arrived.wait()
    result = await finish(app, job)

    assert (result.verdict, result.files) == ("passed", {"double.py": DOUBLE, "half.py": HALF})
    assert result.headline == "Passes your 2 examples. Tasks: 3 done, 1 not needed."
    assert result.text.splitlines() == [
        "1. ✓ [code] Write the function double(n)",
        "2. ✓ [panel] Ask what people think of halves",
        "3. ✓ [code] Write the function half(n)",
        "4. – [code] Write more",
        "",
        "Both are here.",
    ]
    assert any("simulated" in caveat for caveat in result.caveats)
    assert "They want it rounded down." in result.made["results.md"].decode()
    assert ["rounded down" in prompt for prompt in prompts(team_model, "programmer")] == [False, True, True]
    assert len(prompts(team_model, "the coordinator")) == 5
    offered = prompts(team_model, "the coordinator")[0].splitlines()
    assert ["no file" in line for line in offered if line.startswith(("[code]", "[pair]"))] == [False, True]


async def test_no_word_of_a_model_and_no_tasks_own_verdict_passes_the_goal(app, team_model):
    coordinator(team_model, "1. Write the function double(n), with double(3) == 6", "DONE", summary="All tests pass.")
    team_model.when("planner", "PLAN: Multiply.\nSTATED: double(3) == 6").when("programmer", fenced(DOUBLE))
    result = await solve(app, GOAL, team="goal", effort="quick")
    assert (result.verdict, outcomes(result)) == ("failed", {"double(2) == 4": True, "half(4) == 2": False})
    assert result.text.splitlines()[1:] == [
        "2. ✗ [code] Write or fix the code, so that it passes these checks: half(4) == 2"
    ]


async def test_examples_with_no_file_fail_the_goal_also_when_the_summary_is_missing(app, team_model):
    coordinator(team_model, "1. [panel] Ask what people think of halves", "DONE", summary="")
    team_model.when("on a panel", "Round down.").when("the moderator", "Rounded down.").when("programmer", "No.")
    result = await solve(app, GOAL, team="goal", effort="quick")
    assert (result.verdict, result.headline) == ("failed", "No file is delivered. Tasks: 1 done, 1 failed.")


async def test_an_example_that_a_model_put_in_a_task_is_no_check_of_the_persons(app, team_model):
    coordinator(team_model, "1. Write the function double(n), which gives 6 for 3", "DONE")
    team_model.when("planner", "PLAN: Multiply.\nSTATED: double(3) == 6").when("programmer", fenced(DOUBLE))
    job = await submit(app, "I need some arithmetic helpers", team="goal", effort="quick")
    result = await finish(app, job)
    assert await artifacts(app, job, "examples")
    assert (result.verdict, result.examples, result.checks) == ("untested", (), ())


async def test_a_task_that_breaks_the_work_is_set_aside_and_the_budget_ends_the_goal(app, team_model):
    coordinator(team_model, "1. Write the function double(n)\n2. Rewrite the code\n3. Add a comment\n4. Add types")
    good, bad = fenced(DOUBLE, "double.py"), fenced(DOUBLE.replace("2 *", "3 *"), "double.py")
    team_model.when("programmer", lambda request: bad if "Request:\nRewrite" in request.user else good)
    job = await submit(app, "double(2) == 4", team="goal", effort="quick")
    result = await finish(app, job)
    assert (result.verdict, result.files) == ("passed", {"double.py": DOUBLE})
    assert result.headline.endswith("Tasks: 2 done, 1 failed, 1 left. The budget is used up. Reply to go on.")
    assert "set aside" in result.made["results.md"].decode()

    coordinator(team_model, "1. Add types to the code", "DONE")
    team_model.when("programmer", fenced(typed := DOUBLE.replace("(n)", "(n: int)")))
    later = await solve(app, "Go on", team="goal", effort="quick", after=job)
    assert "4. ○ [code] Add types" in prompts(team_model, "the coordinator")[-1]
    assert (later.verdict, later.files) == ("passed", {"double.py": typed})

    coordinator(team_model, "DONE")
    harder = await solve(app, "", team="goal", after=job, carry_on=True)
    assert (harder.headline, harder.files) == ("Passes your example. Tasks: none.", {"double.py": DOUBLE})


async def test_a_list_waits_for_approval_follows_a_steer_and_stop_delivers_the_work_so_far(app, team_model):
    coordinator(team_model, "1. Write nothing much", TWO)
    team_model.when("programmer", fenced(DOUBLE, "double.py"), hold := Hold())
    job = await submit(app, GOAL, team="goal", effort="quick", attended=True, approve_plan=True)
    assert "Write nothing much" in (await question_of(app, job)).text
    await app.jobs.post(job, Steer(author="ann", text="One task for each."))
    asked = await question_of(app, job)
    assert "One task for each." in prompts(team_model, "the coordinator")[-1]
    await app.jobs.post(job, Answer(author="ann", question=asked.question, option=0))
    async with running(run_job(app, job)) as work:
        await hold.arrived.wait()
        await app.jobs.post(job, Stop(author="ann"))
        await work
    result = await app.jobs.result(job)
    assert (result.verdict, result.files) == ("stopped", {"double.py": DOUBLE})
    assert result.headline.endswith("Fails 1 of your 2 examples. Tasks: 1 done, 1 left.")


async def test_a_tasks_question_is_answered_by_a_new_message_and_not_by_an_old_one(app, team_model):
    coordinator(team_model, "1. Choose a name", "DONE", summary="Call it Rex.")
    team_model.when("planner", "QUESTION: Which pet?\n- A cat\n- A fish", "ANSWER: Rex.")
    job = await submit(app, "Get ready for a pet", team="goal", attended=True)
    await app.jobs.post(job, Steer(author="ann", text="Be quick."))
    assert (await question_of(app, job)).text == "Which pet?"
    await app.jobs.post(job, Steer(author="ann", text="A dog."))
    result = await finish(app, job)
    assert "A dog." in prompts(team_model, "planner")[-1]
    assert (result.verdict, result.text) == (
        "answered",
        "Call it Rex.\n\n**Tasks: 1 done.**\n1. ✓ [code] Choose a name",
    )


def test_a_summary_of_research_is_not_passed_off_as_checked():
    agenda = Agenda(tasks=(Task(text="Find the fee", team="research", state="done"),))
    pool = Pool([Artifact(key="/agenda", kind="agenda", role="", text="", body=agenda)])
    assert with_agenda(Result(verdict="answered", text="“Five euros” [1]"), pool).caveats == (RETOLD,)
