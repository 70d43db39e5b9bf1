"""What OpenAI's API, or a server that imitates it, refuses with a 400."""

import json
import re

MAX_STOPS, MAX_TOOLS = 4, 128


def refusal(body):
    """The message for the first rule that the request breaks, if it breaks one."""
    return next(_broken(body), None)


def _broken(body):
    is_for_llama_cpp = body["messages"][-1]["role"] == "assistant"  # It alone is sent a started reply.
    if len(body.get("stop") or ()) > MAX_STOPS and not is_for_llama_cpp:
        yield f"Invalid 'stop': array too long. Expected an array with maximum length {MAX_STOPS}."
    if not 0 <= body.get("temperature", 1) <= 2:
        yield "Invalid 'temperature': expected a value from 0 to 2."
    if body.get("max_tokens", body.get("max_completion_tokens", 1)) < 1:
        yield "Invalid limit on the reply: integer below minimum value."
    if "tools" in body and not 0 < len(body["tools"]) <= MAX_TOOLS:
        yield f"Invalid 'tools': expected an array of 1 to {MAX_TOOLS}."
    for at, tool in enumerate(body.get("tools", ())):
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["function"]["name"]):
            yield f"Invalid 'tools[{at}].function.name': string does not match pattern."
        if tool["function"].get("parameters", {}).get("type", "object") != "object":
            yield f"Invalid schema for 'tools[{at}]': it must be of type object."
    unanswered = set()
    for message in [*body["messages"], {"role": "user"}]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                yield "A message with role 'tool' must be a response to a preceding message with 'tool_calls'."
            unanswered.discard(message["tool_call_id"])
        elif unanswered:
            yield "An assistant message with 'tool_calls' must be followed by a response to each 'tool_call_id'."
        for call in message.get("tool_calls", ()):
            unanswered.add(call["id"])
            try:
                json.loads(call["function"]["arguments"])
            except ValueError as error:  # vLLM and llama.cpp parse them for the chat template.
                yield str(error)
