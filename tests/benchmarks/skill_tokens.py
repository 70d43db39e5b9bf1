"""What a request costs when a skill solves it, against its first time. It uses the model of your settings.

    python tests/benchmarks/skill_tokens.py [NUMBER]...

Each task is asked twice in a fresh home, in other words and with other examples the second time.
The tasks are model-written. Numbers choose some of them, from 1.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

from tercet_bot.jobs.runner import run_job
from tercet_bot.settings import load_settings
from tercet_bot.startup import open_app
from tercet_roles.artifacts import Draft
from tercet_roles.events import Published
from tercet_roles.request import Request
from tercet_tools.place import TERMINAL

TASKS = [
    (
        "Write slug(text). slug('Hi, there!') == 'hi-there', slug('A  b') == 'a-b'",
        "I need slug(text) for my blog: slug('Big Cat') == 'big-cat', slug('Oh, no!') == 'oh-no'",
    ),
    (
        "Write initials(name). initials('ada lovelace') == 'A.L.', initials('Plato') == 'P.'",
        "Can you make initials(name)? initials('alan turing') == 'A.T.', initials('Homer') == 'H.'",
    ),
    (
        "Write clock(seconds). clock(65) == '1:05', clock(600) == '10:00'",
        "I want clock(seconds) for a timer: clock(9) == '0:09', clock(125) == '2:05'",
    ),
    (
        "Write last_word(text). last_word('a b') == 'b', last_word('') == ''",
        "I need last_word(text) for my bot: last_word('big cat') == 'cat', last_word('one') == 'one'",
    ),
    (
        "Write spread(numbers), the largest minus the smallest. spread([1, 4]) == 3, spread([]) == 0",
        "Can you make spread(numbers)? spread([2, 9, 5]) == 7, spread([3]) == 0",
    ),
]


async def ask(app, text):
    job = await app.jobs.submit(Request(text=text, author="benchmark", place=TERMINAL))
    await run_job(app, job)
    published = [event.artifact for event in await app.jobs.events(job) if isinstance(event, Published)]
    kinds = [artifact.kind for artifact in published]
    drafts = sum(isinstance(artifact.body, Draft) and artifact.kind != "skill" for artifact in published)
    result = await app.jobs.result(job)
    how = "a skill" if "skill" in kinds else f"{drafts} drafts, {kinds.count('repair')} repairs"
    print(f"  {result.verdict}: {how}, {result.usage.calls} calls, {result.usage.tokens} tokens", flush=True)
    return result


async def main(home):
    async with open_app(load_settings().model_copy(update={"home": home})) as app:
        for first_text, second_text in [TASKS[int(number) - 1] for number in sys.argv[1:]] or TASKS:
            print(first_text)
            first = await ask(app, first_text)
            if first.verdict == "passed":
                second = await ask(app, second_text)
                print(f"  ratio {second.usage.tokens / first.usage.tokens:.2f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
