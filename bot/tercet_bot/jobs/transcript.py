"""All that happened in a job, as Markdown."""

from collections.abc import Sequence

from tercet_bot.jobs.store import JobRecord
from tercet_roles.artifacts import Artifact, Draft, Probes, Recalled, Run, Standing, Words
from tercet_roles.drafts.fences import render_files
from tercet_roles.events import Asked, Event, Held, Published, Started
from tercet_roles.result import CheckResult, Result, Usage
from tercet_roles.runs.attempts import happened
from tercet_roles.wording import counted

_MOVES = {"repair": "repair it", "redraft": "write fresh drafts", "probe": "try more inputs", "done": "deliver"}


def transcript(job: JobRecord, events: Sequence[Event]) -> str:
    request = job.request
    parts = [f"# Job {job.id}\n\nTeam {request.team}, effort {request.effort}, {job.state}."]
    for event in events:
        if isinstance(event, Published) and (body := _body(event.artifact)):
            artifact = event.artifact
            parts.append(f"## {' · '.join(filter(None, (title(artifact.role), artifact.kind)))}\n\n{body}")
        elif isinstance(event, Asked):
            parts.append(f"## Asked\n\n{event.text}\n\n{_listed(event.options)}")
        elif isinstance(event, Started) and event.resumed:
            parts.append("*Resumed after an interruption.*")
        elif isinstance(event, Held) and parts[-1] != (held := f"*On hold: {event.reason}*"):
            parts.append(held)
    if result := job.result:
        models = f" to {', '.join(result.models)}" if result.models else ""
        checks = _listed([f"{check_line(check)} ({check.source})" for check in result.checks])
        ending = (f"## Verdict: {result.verdict}", result.headline, checks, _listed(result.caveats))
        parts += [*ending, f"{spend_line(result.usage)}{models}."]
    return "\n\n".join(filter(None, parts)) + "\n"


def title(role: str) -> str:
    return role.replace("_", " ").replace("-", " ").capitalize()


def check_line(check: CheckResult) -> str:
    state = {True: "passed", False: "failed", None: "not run"}[check.passed]
    return f"{state}: {check.name}{f' ({why(check)})' if check.detail else ''}"


def why(check: CheckResult) -> str:
    return f"{check.detail}; every draft agrees, so the check is doubted" if check.doubted else check.detail


def spend_line(usage: Usage) -> str:
    cost = f", ${usage.cost_usd:.3f}" if usage.cost_usd else ""
    return f"{counted(usage.calls, 'call')}, {usage.tokens:,} tokens{cost}"


def summary(result: Result) -> str:
    """The result as plain text, for the operator: an error is given with its cause and its fix."""
    open_checks = [check_line(check) for check in result.untabled if not check.passed and result.files]
    lines = [result.fault or result.headline, *(f"- {line}" for line in open_checks), *result.caveats]
    lines[1:1] = [criterion.line for criterion in result.criteria]
    if split := result.disagreement:
        lines.append(f"{split.call} gives {split.delivered}; another draft gave {split.other}.")
    parts = [result.lead, "\n".join(filter(None, lines)), result.text]
    return "\n\n".join(filter(None, reversed(parts) if result.verdict == "answered" else parts))


def _body(artifact: Artifact) -> str:
    match artifact.body:
        case Words(examples=examples) if examples:
            return f"{artifact.text}\n\nExamples read:\n{_listed([example.name for example in examples])}"
        case Draft(files=files, flaw=flaw, cut_off=cut_off):
            code = render_files(files) if files else "It was cut off, and dropped." if cut_off else "It holds no file."
            return "\n\n".join(filter(None, (artifact.text, code, flaw)))
        case Run(load=load, calls=calls, tests=tests):
            lines = [f"loading: {load.problem or 'fine'}"]
            lines += [f"{call.expression or 'the program'} {happened(outcome)}" for call, outcome in calls]
            return _listed([*lines, *(f"{name}: {outcome.problem or 'passed'}" for name, outcome in tests.items())])
        case Recalled(note=note):  # Not its text, which may have been forgotten since.
            return f"The team was shown the {note.kind} {note.id}."
        case Probes(examples=examples, inputs=inputs):
            return _listed([*(example.name for example in examples), *(call.expression for call in inputs)])
        case Standing(passed=passed, checks=checks):
            return f"The best draft passes {passed} of {counted(checks, 'check')}. Next: {_MOVES[artifact.kind]}."
    return artifact.text


def _listed(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
