"""How often routing picks the right team and effort, and how long it takes without a model.

    python tests/benchmarks/routing.py [--set tuning] [--no-model] [--misses]

It uses the model and the embedder that the settings name. The requests are model-labelled.
"""

import argparse
import asyncio
import difflib
import json
import statistics
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tercet_bot.jobs.lease import Lease
from tercet_bot.jobs.routing import router_for
from tercet_bot.settings import load_settings
from tercet_bot.startup import open_app
from tercet_roles.job import Job
from tercet_roles.request import Request
from tercet_roles.result import Result
from tercet_roles.routing.router import Route
from tercet_roles.small_talk import is_thanks, reply_to_small_talk
from tercet_tools.journal import Journal
from tercet_tools.place import TERMINAL

REQUESTS = Path(__file__).with_name("routing_requests")
MAX_RESEMBLANCE = 0.85  # To any of the router's examples, by difflib's ratio.


def read_cases(name, teams):
    cases = [json.loads(line) for line in (REQUESTS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]
    examples = [example.lower() for team in teams.values() for example in team.examples]
    for case in cases:
        if copied := difflib.get_close_matches(case["text"].lower(), examples, 1, MAX_RESEMBLANCE):
            raise SystemExit(f"{case['text']!r} is too like the example {copied[0]!r}. Change the example.")
    return cases


async def route(app, case, with_model):
    """The route, the seconds that it took, and what its job spent."""
    text, files = case["text"], case.get("files", {})
    request = Request(text=text, files=files, author="benchmark", place=TERMINAL, open=("team", "effort"))
    lease = await Lease.claim(app.jobs, await app.jobs.submit(request))
    job, asked = Job(request, Journal(lease), lease, app.ledger.meter(lease), app.tools), []
    start = time.perf_counter()
    if not files and (is_thanks(text) or reply_to_small_talk(text)):
        found = Route("small_talk", "normal", "wording")
    else:
        router = await router_for(app, lease, job)

        async def ask(instruction, prompt):
            asked.append(prompt)
            return await router.ask(instruction, prompt) if with_model else ""

        found = await replace(router, ask=ask).route(request)
    seconds = time.perf_counter() - start
    await lease.finish(Result(verdict="answered"))
    return found, None if asked else seconds, (await app.ledger.usage(lease.job.id))[0].tokens


async def measure(arguments):
    async with open_app(load_settings()) as app:
        print(await app.tools.memory.warm())
        right, all_, waits, tokens = Counter(), Counter(), [], 0
        cases = read_cases(arguments.set, app.tools.library.teams)
        routes = [await route(app, case, False) for case in cases]
        # One at a time for the clock, and then the unsure ones side by side.
        unsure = [] if arguments.no_model else [at for at, (_, seconds, _) in enumerate(routes) if seconds is None]
        again = await asyncio.gather(*(route(app, cases[at], True) for at in unsure))
        for at, asked in zip(unsure, again, strict=True):
            routes[at] = asked
        for case, (found, seconds, spent) in zip(cases, routes, strict=True):
            is_right = (found.team, found.effort) == (case["team"], case.get("effort", "normal"))
            for group in ("all", f"team {case['team']}", f"by {'unsure' if seconds is None else found.by}"):
                all_[group] += 1
                right[group] += is_right
            waits += [] if seconds is None else [1000 * seconds]
            tokens += spent
            if arguments.misses and (not is_right or seconds is None):
                print(f"{'right' if is_right else 'WRONG'} {case['team']}: {found} {case['text'][:90]!r}")
    for group in sorted(all_):
        print(f"{group}: {right[group]} of {all_[group]} ({right[group] / all_[group]:.1%})")
    ninetieth = statistics.quantiles(waits, n=10)[-1]
    print(f"without a model call: median {statistics.median(waits):.1f} ms, 90% {ninetieth:.1f}, most {max(waits):.0f}")
    print(f"{len(cases) - len(waits)} requests were unsure, and cost {tokens} tokens")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--set", choices=["held_out", "tuning"], default="held_out")
    parser.add_argument("--no-model", action="store_true", help="When unsure, take the likeliest team")
    parser.add_argument("--misses", action="store_true", help="List the requests that were wrong or unsure")
    asyncio.run(measure(parser.parse_args()))


if __name__ == "__main__":
    main()
