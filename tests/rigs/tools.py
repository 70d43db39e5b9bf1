"""For tests of the tools team: a small HTTP API with its OpenAPI file, and a person who presses."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

from tercet_roles.request import Answer
from tercet_tools.toolbox.grants import Service
from tests.rigs.jobs import question_of
from tests.rigs.model import Hold

SOLVER = "with the help of tools"
KEY = "sesame-0123456789"
PETS = """\
openapi: 3.0.3
servers: [{url: "https://{host}/v1", variables: {host: {default: pets.invalid}}}]
paths:
  /pets:
    get:
      operationId: listPets
      summary: Lists the pets.
      parameters:
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: since, in: query, schema: {type: string, enum: [2026-01-01]}}
        - {name: Authorization, in: header, schema: {type: string}}
    post:
      operationId: addPet
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
  /pets/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: getPet, summary: Gives one pet.}
    put:
      requestBody: {required: true, content: {image/png: {}}}
components:
  schemas:
    Pet:
      type: object
      required: [id, name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string}
        mother: {$ref: "#/components/schemas/Pet"}
        owner: {$ref: "people.yaml#/Person"}
"""


class Pets:
    """Answers every request with its own account of it, unless `answers` has something else."""

    def __init__(self, file):
        self.file, self.requests, self.keys, self.answers = file, [], [], []

    def service(self, **fields):
        given = {"headers": {"Authorization": f"Bearer {KEY}"}, "read_only": ["GET"], **fields}
        return Service(openapi=self.file, url=self.url, **given)

    async def answer(self, request):
        self.requests.append(f"{request.method} {request.raw_path} {await request.text()}".strip())
        self.keys.append(request.headers.get("Authorization"))
        answer = self.answers.pop(0) if self.answers else web.Response(text=f"Got {self.requests[-1]}")
        return await answer.wait() if isinstance(answer, Hold) else answer


@asynccontextmanager
async def serving_pets(folder):
    pets, app = Pets(folder / "pets.yaml"), web.Application()
    pets.file.write_text(PETS)
    app.router.add_route("*", "/{path:.*}", pets.answer)
    async with TestServer(app, host="127.0.0.1") as server:
        pets.url = str(server.make_url("/v1"))
        yield pets


def offered(request):
    return {tool["function"]["name"]: tool["function"] for tool in request.body.get("tools", ())}


def shown_in(asked):
    return json.loads(asked.text.split("```")[1].removeprefix("json"))


async def press(app, job, label="Allow this call"):
    asked = await question_of(app, job)
    await app.jobs.post(job, Answer(author="ann", question=asked.question, option=asked.options.index(label)))
    return asked
