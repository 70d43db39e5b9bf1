"""The two acts of a pair. A role that publishes nothing wakes nobody, which is how the exchange ends."""

from collections.abc import Mapping

from tercet_roles.acts.talking import RETRY_TEMPERATURE, finished
from tercet_roles.artifacts import Artifact
from tercet_roles.effort import EffortName
from tercet_roles.pairing.guards import Part, Slip, read_turn
from tercet_roles.prompts import task
from tercet_roles.turn import Turn
from tercet_roles.wording import counted

MAX_ROUNDS: Mapping[EffortName, int] = {"quick": 2, "normal": 4, "deep": 8}  # After each message of the person's.
SMALL_TOKENS: Mapping[Part, int] = {"instruction": 64, "solution": 256}

_WHY: Mapping[Slip, str] = {"swapped": "took the other's part", "idle": "did no work", "repeats": "began to repeat"}


async def instruct(turn: Turn) -> None:
    most = MAX_ROUNDS[turn.job.request.effort]
    left = most - len(turn.pool.split("steer")[-1].of(turn.role.produces))
    if left <= 0 and not await turn.roomy():
        return  # A small model always has another instruction.
    if instruction := await _take_turn(turn, "instruction", left=left, begun=bool(turn.pool.of(turn.role.produces))):
        if left > 0:
            await turn.publish(instruction)
        else:
            await turn.notice(f"The pair used its {counted(most, 'round')}, with work left. Reply to go on.")


async def carry_out(turn: Turn) -> None:
    if solution := await _take_turn(turn, "solution"):
        await turn.publish(solution)


async def _take_turn(turn: Turn, part: Part, **values: object) -> Artifact | None:
    """A slip costs one reminder. The instructor's thanks, like its DONE, mean that nothing is left to ask."""
    await turn.announce()
    roomy, name = await turn.roomy(), turn.speaker.replace("_", " ")
    earlier = [each.text for each in turn.pool.split("steer")[-1].of(turn.role.produces, *turn.role.wakes) if each.role]
    slip: Slip | None = None
    for attempt in (turn, turn.at("again")):
        reply = await attempt.ask(
            turn.view(),
            task(f"pairing/{part}", roomy=roomy, slip=slip, **values),
            max_tokens=None if roomy else SMALL_TOKENS[part],
            temperature=RETRY_TEMPERATURE if slip else 0.0,
            prefill="" if roomy else f"{part.capitalize()}:",
        )
        text, slip = read_turn(finished(reply), part, earlier)
        if slip is None:
            return turn.artifact(turn.role.produces, text, reply=reply)
        if slip == "idle" and values.get("begun"):
            return None
    await turn.notice(f"The pair was stopped early, as the {name} {_WHY[slip or 'idle']}.")
    return None
