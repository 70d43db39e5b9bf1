"""The code that docs/architecture.md shows for a new tool and a new chat platform works as it stands."""

import re
from pathlib import Path
from types import SimpleNamespace

from tercet_bot.jobs.scheduler import Scheduler
from tests.rigs.jobs import running
from tests.rigs.script import ASK

PAGE = Path(__file__).parent.parent / "docs/architecture.md"


async def test_the_sample_tool_and_the_sample_front_work(app):
    shown, drawn = {}, []
    exec("\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", PAGE.read_text())), shown)
    tool = shown["size"](SimpleNamespace(files={"a.txt": b"abc"}))
    assert await tool.run(tool.arguments(name="a.txt")) == "3 bytes"
    async with running(Scheduler(app).run()):
        result = await shown["on_message"](app, ASK, drawn.append)
    assert (result.verdict, drawn[0].type, drawn[-1].type) == ("passed", "started", "finished")
