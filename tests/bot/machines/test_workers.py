"""Jobs on workers, with a real PostgreSQL and a real Temporal."""

import asyncio
import json
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from pydantic import SecretStr
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest

from tercet_bot.machines import dispatcher
from tercet_bot.machines.checking import check_workers
from tercet_bot.machines.needs import open_temporal
from tercet_bot.machines.worker import take_jobs
from tercet_bot.settings import load_settings
from tercet_bot.startup import open_app
from tercet_roles.events import Asked, Finished
from tercet_roles.request import Answer, Steer, Stop
from tercet_tools.errors import InputError, ServiceError
from tercet_tools.memory.notes import Note
from tercet_tools.place import Place
from tercet_tools.store.schema import journal
from tests.rigs.command import invoke
from tests.rigs.discord import until
from tests.rigs.discord.process import Process
from tests.rigs.jobs import callers, running, submit
from tests.rigs.model import Hold
from tests.rigs.script import SLUG
from tests.rigs.services import Wire

LONG_S = 200


async def asked_by(app, job):
    async for _ in app.jobs.bell.changes(job):
        if asked := [event for event in await app.jobs.events(job) if isinstance(event, Asked)]:
            break
    return asked[0]


async def test_a_waiting_job_holds_no_worker_and_answers_steering_and_stop_reach_one(front, worker, team_model):
    hold, stopped = Hold("ANSWER: First."), Hold()
    team_model.when("planner", "QUESTION: Which?\n- This\n- That", hold, "ANSWER: Second.", stopped, "ANSWER: That.")
    async with front() as (app, scheduler), worker(max_running_jobs=1):
        waiting = await submit(app, "Why?", attended=True)
        asked = await asked_by(app, waiting)

        steered = await submit(app, "How?")
        await hold.arrived.wait()
        queued = await submit(app, "When?", author="bob")
        await until(lambda: scheduler.places == {queued: 1})
        await app.jobs.post(queued, Stop(author="bob"))  # It needs no free slot.
        assert (await app.jobs.result(queued)).verdict == "stopped"
        await app.jobs.post(steered, Steer(author="ann", text="And be brief."))
        hold.release()
        assert (await app.jobs.result(steered)).text == "Second."
        assert "And be brief." in team_model.requests[-1].user

        job = await submit(app, "Where?")
        await stopped.arrived.wait()
        await app.jobs.post(job, Stop(author="ann"))
        await stopped.hung_up.wait()
        assert (await app.jobs.result(job)).verdict == "stopped"

        await app.jobs.post(waiting, Answer(author="ann", question=asked.question, option=1))
        assert (await app.jobs.result(waiting)).text == "That."
    assert len(team_model.requests) == 5


async def test_a_question_that_nobody_answers_takes_its_default(front, worker, team_model):
    team_model.when("planner", "QUESTION: Which?\n- This\n- That", "ANSWER: This.")
    async with front() as (app, _), worker(question_timeout_s=0.3):
        assert (await app.jobs.result(await submit(app, "Why?", attended=True))).text == "This."


async def test_a_worker_recalls_what_the_front_noted_until_it_is_forgotten_and_temporal_learns_none_of_it(
    front, worker, team_model
):
    team_model.when("planner", "ANSWER: Yes.")
    async with front() as (app, scheduler), worker():
        note = Note(id="n1", text="Our staging database is called quokka.", author="ann")
        await app.tools.memory.add("1", [note])
        await app.jobs.result(job := await submit(app, "What is our staging database called?"))
        assert "quokka" in team_model.requests[-1].text
        await app.tools.memory.forget("1", note.id)
        await app.jobs.result(await submit(app, "What is our staging database called?"))
        assert "quokka" not in team_model.requests[-1].text
        async with scheduler.temporal.client() as client:
            history = await client.get_workflow_handle(f"{app.settings.temporal_queue}-job-{job}").fetch_history()
    stored = b"".join(event.SerializeToString() for event in history.events)
    assert (job.encode() in stored, b"staging" in stored, b"quokka" in stored) == (True, False, False)


async def test_servers_take_turns_at_the_workers(front, worker, team_model):
    team_model.when("planner", hold := Hold("ANSWER: Yes."), "ANSWER: Yes.")
    async with front() as (app, scheduler), worker(max_running_jobs=1):
        jobs = [await submit(app, "<1>?")]
        await hold.arrived.wait()
        async with scheduler.temporal.client() as client:
            request = DescribeTaskQueueRequest(
                namespace=client.namespace,
                task_queue=TaskQueue(name=app.settings.temporal_queue),
                task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
                report_stats=True,
            )

        async def all_are_queued():
            stats = (await client.workflow_service.describe_task_queue(request)).stats
            return stats.approximate_backlog_count >= len(jobs) - 1

        for servers in ("1111111", "2"):
            for server in servers:
                jobs.append(await submit(app, f"<{server}>?", author=f"m{len(jobs)}", place=Place(server=server)))
            while not await all_are_queued():  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        hold.release()
        await asyncio.gather(*map(app.jobs.result, jobs))
    order = "".join(request.user.rpartition("<")[2][0] for request in team_model.requests)
    assert order.index("2") <= 4, order


async def test_no_job_is_lost_while_the_front_or_temporal_is_down(front, worker, team_model, temporal, caplog):
    team_model.when("planner", hold := Hold("ANSWER: Yes."), "ANSWER: Yes.")
    async with open_app(load_settings()) as app:  # It dies between storing a job and starting its workflow.
        first = await submit(app, "Why?")
    async with worker(), Wire(temporal) as wire:
        async with front():
            await hold.arrived.wait()
        wire.cut()
        async with front(temporal_address=wire.address) as (app, _):
            second, stopped = await submit(app, "How?", author="bob"), await submit(app, "When?", author="cy")
            await until(lambda: "correct TERCET_TEMPORAL_ADDRESS" in caplog.text, LONG_S)
            await app.jobs.post(stopped, Stop(author="cy"))
            assert (await app.jobs.result(stopped)).verdict == "stopped"
            wire.mend()
            assert (await app.jobs.result(second)).verdict == "answered"
            hold.release()
            assert (await app.jobs.result(first)).verdict == "answered"
    assert len(team_model.requests) == 2


async def test_a_worker_waits_out_postgres_with_its_reply_in_hand_and_hears_others_again(
    front, worker, team_model, postgres_url, caplog
):
    team_model.when("planner", first := Hold("ANSWER: Yes."), second := Hold())
    server = postgres_url.partition("@")[2].partition("/")[0]
    async with front() as (app, _), Wire(server) as wire:  # noqa: SIM117
        async with worker(database_url=SecretStr(postgres_url.replace(server, wire.address))):
            job = await submit(app, "Why?")
            await first.arrived.wait()
            wire.cut()
            first.release()
            await until(lambda: "database is not answering" in caplog.text, LONG_S)
            wire.mend()
            assert ((await app.jobs.result(job)).text, len(team_model.requests)) == ("Yes.", 1)
            job = await submit(app, "How?")
            await second.arrived.wait()
            await app.jobs.post(job, Stop(author="ann"))
            await second.hung_up.wait()


async def test_a_worker_that_is_ended_hands_its_job_on_and_a_job_left_with_none_can_be_stopped(
    front, worker, team_model, monkeypatch, caplog
):
    monkeypatch.setattr(dispatcher, "STOP_GRACE_S", 0)
    team_model.when("critic", *(holds := [Hold(), Hold()]))
    async with front() as (app, scheduler):
        job = await submit(app)
        for hold in holds:
            async with worker(max_running_jobs=1):  # With no free slot, it has no poll open as it ends.
                await hold.arrived.wait()
            async with scheduler.temporal.client() as client:
                described = await client.get_workflow_handle(f"{app.settings.temporal_queue}-job-{job}").describe()
            [task] = described.raw_description.pending_activities
            # By the time the worker has ended it has given the job back, with no wait for a missed heartbeat.
            assert task.last_failure.application_failure_info.type == "WorkerShutdown"
        await app.jobs.post(job, Stop(author="ann"))
        result = await app.jobs.result(job)
    assert (result.verdict, result.files) == ("stopped", {"slug.py": SLUG})
    assert callers(team_model) == ["planner", "programmer", "critic", "critic"]
    assert caplog.text.count("A job is let go, for this process is ending") == 2


async def test_a_task_that_went_stale_in_a_workers_hand_claims_nothing(machines, monkeypatch, caplog):
    async with open_app(load_settings()) as app:
        job, temporal, in_hand, read = await submit(app), open_temporal(app.settings), Hold(), app.database.read

        async def frozen_read(query, **values):
            await in_hand.wait()
            return await read(query, **values)

        monkeypatch.setattr(app.database, "read", frozen_read)
        monkeypatch.setattr("temporalio.activity.heartbeat", lambda: None)
        async with running(take_jobs(app, temporal)), running(temporal.carry_out("job", job)) as order:
            await in_hand.arrived.wait()
            async with temporal.client() as client:
                await client.get_workflow_handle(f"{app.settings.temporal_queue}-job-{job}").terminate()
            in_hand.release()
            with pytest.raises(ServiceError):
                await order
            await until(lambda: "given back" in caplog.text, LONG_S)
        assert ((await app.jobs.get(job)).state, await app.jobs.events(job)) == ("queued", [])


@pytest.fixture
async def spawn(machines, tmp_path):
    """Starts the real `tercet worker`, with a home of its own and no token."""
    processes = []

    async def start():
        own = {"TERCET_HOME": tmp_path / f"worker{len(processes)}", "TERCET_LOG_FORMAT": "json"}
        argv = [Path(sys.executable).with_name("tercet"), "worker"]
        processes.append(process := Process(SimpleNamespace(log=[]), argv, machines | own, tmp_path))
        await process.start(connect=False)
        await until(lambda: "Taking up to" in process.output or process.returncode is not None, LONG_S)
        assert process.returncode is None
        return process

    yield start
    for process in processes:
        await process.close()
        print(f"--- A worker's log (exit code {process.returncode})\n{process.output}")


async def test_a_frozen_worker_is_replaced_and_cannot_write_and_so_is_a_killed_one(front, spawn, team_model):
    holds = []
    team_model.when("critic", lambda _: holds.append(Hold("Said to a worker that was replaced.")) or holds[-1])
    async with front(takeover_s=8) as (app, _):
        job, first = await submit(app), await spawn()
        await until(lambda: holds, LONG_S)
        first.child.send_signal(signal.SIGSTOP)
        paid, calls, before = len(team_model.requests), len(holds), len(first.output)
        second = await spawn()
        await until(lambda: (len(holds) > calls and "taken up" in second.output) or "verdict" in second.output, LONG_S)
        assert "verdict" not in second.output
        for hold in holds[:calls]:
            hold.release()
        first.child.send_signal(signal.SIGCONT)
        await until(lambda: "let go" in first.output[before:], LONG_S)

        team_model.when("critic", "Nothing to add.")
        await second.kill()
        for hold in holds[calls:]:
            hold.reply = "Nothing to add."
            hold.release()
        assert (await app.jobs.result(job)).verdict == "passed"
        assert set(callers(team_model)[paid:]) == {"critic"}
        assert [row.key for row in await app.database.read(journal.select()) if "replaced" in row.result] == []
        assert sum(isinstance(event, Finished) for event in await app.jobs.events(job)) == 1
        await until(lambda: "has ended." in first.output[before:].rpartition("taken up")[2], LONG_S)
    assert await first.terminate() == 0
    lines = [json.loads(line) for line in first.output.splitlines()]
    assert [(line["job"], line["verdict"]) for line in lines if "verdict" in line] == [(job, "passed")]


async def test_the_doctor_says_whether_there_are_workers(front, worker, team_model):
    team_model.when("planner", "ANSWER: Yes.").when("", "OK")
    assert "Start `tercet worker`" in (await invoke("doctor")).stdout
    async with front() as (app, _), worker():
        await app.jobs.result(await submit(app, "Why?"))
        assert "heard from 1 worker" in (await check_workers(app.settings)).text


@pytest.mark.parametrize("unset", ["TERCET_DATABASE_URL", "TERCET_TEMPORAL_ADDRESS", None])
def test_a_worker_says_what_it_lacks(machines, monkeypatch, unset):
    if unset:
        monkeypatch.delenv(unset)
    else:
        monkeypatch.setitem(sys.modules, "temporalio", None)
    with pytest.raises(InputError, match=unset or "deploy/setup machines"):
        open_temporal(load_settings())
