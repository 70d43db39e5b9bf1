"""The critic's acts. It explains a real failure, and its objections count only as inputs that can be run."""

import asyncio
import re

from tercet_roles.acts.drafting import attempt_sections
from tercet_roles.acts.replies import whole_lines
from tercet_roles.acts.running import evidence_of
from tercet_roles.artifacts import Probes
from tercet_roles.brief import Brief
from tercet_roles.checks.reading import read_examples
from tercet_roles.drafts.fences import render_files
from tercet_roles.prompts import Section, task
from tercet_roles.runs.running import entry_of
from tercet_roles.search.mutations import literal_call
from tercet_roles.search.openings import FENCE_END, assertion, signatures
from tercet_roles.turn import Turn
from tercet_tools.sandbox.outcomes import Call

MAX_PROBES = 12
SMALL_REVIEW_TOKENS = 80
SMALL_PROBE_TOKENS = 128


async def review(turn: Turn) -> None:
    best = (await evidence_of(turn)).best
    if best is None or not best.report():  # The person has steered, or taken the check back.
        return
    await turn.announce()
    max_tokens = None if await turn.roomy() else SMALL_REVIEW_TOKENS
    sections = [*turn.background(), *attempt_sections(best, "The code")]
    reply = await turn.ask(sections, task("review"), max_tokens=max_tokens)
    text = reply.text.partition("```")[0].strip()
    if reply.cut_off or text.endswith(":"):
        text = "".join(text.rpartition(". ")[:2]).strip()
    await turn.publish(turn.artifact(turn.role.produces, text, reply=reply))


async def probe(turn: Turn) -> None:
    """With no checks from the person, the critic sees only signatures, so it cannot copy the code's mistake."""
    evidence, brief, roomy = await evidence_of(turn), turn.brief, await turn.roomy()
    if evidence.best is None:
        return
    files = evidence.best.draft.files
    await turn.announce("trying edge cases" if brief.has_checks else "writing checks")
    names, function = signatures(files), entry_of(brief, files) or ""
    sees_code, (form, begun) = brief.has_checks and roomy, assertion(brief, function)
    reply = await turn.ask(
        [*turn.background(), Section("The code", render_files(files)) if sees_code else Section("The code has", names)],
        task("probe", sees_code=brief.has_checks, roomy=roomy, function=function, form=form, count=6 if roomy else 3),
        max_tokens=None if roomy else SMALL_PROBE_TOKENS,
        prefill="" if roomy else begun,
        stop=[] if roomy else [FENCE_END],
    )
    text = whole_lines(reply)
    probes = await asyncio.to_thread(
        _read_probes, text, brief, set(re.findall(r"^(?:def|function) (\w+)", names, re.MULTILINE))
    )
    await turn.publish(turn.artifact(turn.role.produces, body=probes, reply=reply))


def _read_probes(text: str, brief: Brief, functions: set[str]) -> Probes:
    """Keeps what calls the draft's own functions, and is not already settled by the person."""
    settled = {example.call for example in brief.examples}
    read = read_examples(text, "team", brief.language).examples
    examples = [example for example in read if example.function in functions and example.call not in settled]
    bare = (
        literal_call(re.split(r"  #|;?(?<! ) ++(?://|--) |;$", line)[0].strip(), brief.language)
        for line in text.splitlines()
    )
    inputs = [Call(expression=call.source) for call in bare if call and call.function in functions]
    taken = settled | {example.call for example in examples}
    inputs = [call for call in dict.fromkeys(inputs) if call not in taken]
    return Probes(examples=tuple(examples[:MAX_PROBES]), inputs=tuple(inputs[:MAX_PROBES]))
