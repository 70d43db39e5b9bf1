"""The operator's services: real MCP servers, and HTTP APIs from their OpenAPI files."""

import asyncio
import json
import sys
from subprocess import PIPE

import pytest
import yaml
from aiohttp import web

from tercet_bot.settings import load_settings
from tercet_tools.errors import InputError, ServiceError
from tercet_tools.memory.notes import DEFAULT_EMBEDDER
from tercet_tools.place import Place
from tercet_tools.toolbox.box import MAX_OFFERED, Toolbox
from tercet_tools.toolbox.grants import Grants, Service
from tercet_tools.toolbox.openapi import Api
from tests.rigs import mcp_server
from tests.rigs.jobs import app_with, finish, solve, solved, submit
from tests.rigs.repository import calls, results
from tests.rigs.tools import KEY, PETS, SOLVER, offered, press

DESK = sys.executable, mcp_server.__file__
PATIENT = {"timeout_s": 250}


async def test_an_mcp_server_on_stdio_is_called_pressed_for_and_started_again(environment, team_model, tmp_path):
    desk = Service(command=DESK, env={"DESK": "oak"}, read_only=("list_*", "read_*", "crash"), **PATIENT)
    reading = [("desk_read_setting", {"name": name}) for name in ("DESK", "TERCET_MODEL")]
    opening = [("desk_open_ticket", {"ticket": ticket}) for ticket in ({"urgent": True}, {"title": "Jam"})]
    team_model.when(SOLVER, calls(*reading, ("desk_crash", {}), *opening, ("desk_list_tickets", {})), "Opened.")
    async with app_with(services={"desk": desk}) as app:
        job = await submit(app, "Open a ticket", team="tools", attended=True)
        assert "`desk.open_ticket`? It may change something." in (await press(app, job)).text
        assert not (tmp_path / "home/tickets").exists()
        assert (await finish(app, job)).text == "Opened."
    own, tercets, crashed, invalid, opened, listed = results(team_model.requests[-1])
    assert (own, tercets.startswith("Error"), "broke off the call" in crashed) == ("oak", True, True)
    assert (invalid, opened, listed) == (
        "Error: In ticket, 'title' is a required property.",
        "Opened.\ndesk://latest",
        "Jam",
    )
    assert "$ref" not in json.dumps(offered(team_model.requests[0]))


async def test_an_mcp_server_on_http_gets_its_key_which_is_never_stored(environment, team_model):
    process = await asyncio.create_subprocess_exec(*DESK, "http", stdout=PIPE)
    try:
        url = f"http://127.0.0.1:{int(await process.stdout.readline())}/mcp"
        desk = Service(url=url, headers={"Authorization": f"Bearer {KEY}"}, read_only=("read_*",), **PATIENT)
        team_model.when(SOLVER, calls(("desk_read_setting", {"name": "authorization"})), "There.")
        async with app_with(services={"desk": desk}) as app:
            job = await solved(app, "Which key?", team="tools")
            assert results(team_model.requests[-1]) == ["[redacted]"]
            assert KEY not in repr(await app.jobs.events(job))
    finally:
        process.kill()
        await process.wait()


async def test_a_service_that_cannot_start_costs_only_its_own_tools_and_the_doctor_says_why(pets, team_model):
    services = {"gone": Service(command=("no-such-program",)), "pets": pets.service(read_only=["GET", "getCat"])}
    team_model.when(SOLVER, calls(("pets_listPets", {})), "None.")
    async with app_with(services=services) as app:
        result = await solve(app, "List the pets", team="tools")
        assert (result.text, result.caveats) == ("None.", ("The tools of gone cannot be used at the moment.",))
        with pytest.raises(ServiceError, match=r"no-such-program.*\[services.gone\]"):
            await app.tools.toolbox.check("gone")
        text, [slip] = await app.tools.toolbox.check("pets")
    assert (text, "'getCat'" in slip) == ("Its tools: listPets, addPet, getPet. 1 of 3 need a press.", True)


async def test_an_api_is_called_as_its_file_says_and_only_there_by_the_servers_listed(pets, team_model):
    pets.answers += [web.Response(status=302, headers={"Location": "/elsewhere"}), web.Response(status=404, text="No.")]
    gets = [("pets_getPet", {"id": id}) for id in ("1", "2", "a/b?c", "..", 7)]
    lists = [
        ("pets_listPets", given) for given in ({"tag": ["a&b", "c"], "since": "2026-01-01"}, {"Authorization": "x"})
    ]
    team_model.when(SOLVER, calls(*gets, *lists), "Done.")
    async with app_with(services={"pets": pets.service(servers=[1])}) as app:
        await solve(app, "Find pets", team="tools")
        assert results(team_model.requests[-1]) == [
            "Error: HTTP 302. ",
            "Error: HTTP 404. No.",
            "Got GET /v1/pets/a%2Fb%3Fc",
            "Error: id cannot be empty, or lead to another path.",
            "Error: In id, 7 is not of type 'string'.",
            "Got GET /v1/pets?tag=a%26b&tag=c&since=2026-01-01",
            "Error: There is no argument 'Authorization'. It takes: tag, since.",
        ]
        assert pets.keys == [f"Bearer {KEY}"] * 4
        body = offered(team_model.requests[0])["pets_addPet"]["parameters"]["properties"]["body"]
        assert (body["required"], list(body["properties"])) == (["name"], ["name", "mother", "owner"])
        await solve(app, "Find pets", team="tools", place=Place(server="2"))
        assert list(offered(team_model.requests[-1])) == ["python", "memory", "planner"]


async def test_forms_and_swagger_bodies_are_sent_and_an_upload_is_left_out(pets, tmp_path):
    def post(*parameters, **more):
        return {"post": {"parameters": list(parameters), **more}}

    form = {"application/x-www-form-urlencoded": {"schema": {"type": "object"}}}
    picture = {"name": "picture", "in": "formData", "type": "file"}
    paths = {
        "/form": post(requestBody={"content": form}),
        "/fields": post({"name": "tag", "in": "formData", "type": "array"}, picture),
        "/body/{pet}": post({"name": "pet", "in": "body", "schema": {"type": "object"}}),
        "/upload": post({**picture, "required": True}),
    }
    pets.file.write_text(json.dumps({"swagger": "2.0", "paths": paths}))
    api = Api("pets", pets.service(), tmp_path)
    assert {each.own_name: list(each.parameters["properties"]) for each in await api.listing()} == {
        "post_form": ["body"],
        "post_fields": ["tag"],
        "post_body_pet": ["pet", "request_pet"],
    }
    await api.call("post_form", {"body": {"name": "é & b", "tag": [1, True]}})
    await api.call("post_fields", {"tag": ["a", "b"]})
    await api.call("post_body_pet", {"pet": "7", "request_pet": {"name": "Rex"}})
    assert pets.requests == [
        "POST /v1/form name=%C3%A9+%26+b&tag=1&tag=true",
        "POST /v1/fields tag=a%2Cb",
        'POST /v1/body/7 {"name": "Rex"}',
    ]


async def test_of_hundreds_of_tools_only_the_few_that_bear_on_the_request_are_offered(pets, team_model):
    things = [f"{kind} {thing}" for kind in ("draft", "paid", "late", "void") for thing in ("invoice", "order", "loan")]
    things += [f"widget{number}" for number in range(138)]
    words = {"get": "Lists each", "delete": "Removes a"}
    paths = {
        f"/{thing.replace(' ', '-')}": {method: {"summary": f"{verb} {thing}"} for method, verb in words.items()}
        for thing in things
    }
    paths["/forecast"] = {"get": {"summary": "The weather in a city"}}
    pets.file.write_text(json.dumps({"swagger": "2.0", "paths": paths}))
    team_model.when(SOLVER, "None.")
    async with app_with(tools=("none",), services={"erp": pets.service()}) as app:
        await solve(app, "Please list the invoices that are late", team="tools")
    names = list(offered(team_model.requests[0]))
    assert (names[0], len(names)) == ("erp_get_late-invoice", MAX_OFFERED)
    async with app_with(tools=("none",), services={"erp": pets.service()}, embedder=DEFAULT_EMBEDDER) as app:
        await app.tools.memory.warm()
        await solve(app, "Will it rain tomorrow?", team="tools")
    assert "erp_get_forecast" in offered(team_model.requests[1])


async def checked(folder, content):
    (folder / "api").write_bytes(content)
    async with Toolbox(Grants(services={"api": Service(openapi="api")}), folder) as toolbox:
        return await toolbox.check("api")


async def test_an_openapi_file_is_read_however_it_was_saved(tmp_path):
    as_json = json.dumps(yaml.safe_load(PETS), default=str, indent="\t")
    for text, encoding in [
        (PETS.replace("\n", "\r\n"), "utf-8-sig"),
        (f"\n{as_json}", "utf-16"),
        (f"# é\n{PETS}", "cp1252"),
    ]:
        assert await checked(tmp_path, text.encode(encoding)) == await checked(tmp_path, PETS.encode())


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"{",
        b"paths: [1]",
        b"paths: {/a: {get: 3}}",
        b"paths: {/a: {get: {}}}",
        PETS.replace("in: query", "in: qeury").encode(),
    ],
    ids=lambda content: repr(content[:24]),
)
async def test_a_file_that_is_no_openapi_is_named_with_the_fix(tmp_path, content):
    with pytest.raises(ServiceError, match=r"The service api cannot be used .*\[services.api\]"):
        await checked(tmp_path, content)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('tools = ["pyhton"]', "TERCET_TOOLS names 'pyhton'"),
        ('custom_tools = ["desk"]', "unknown tool 'desk'"),
        ("[services.desk]", "services.desk in .* give `command` or `url`"),
        ('[services.python]\ncommand = ["x"]', "a built-in tool has that name"),
    ],
)
def test_a_slip_in_the_settings_is_named(environment, tmp_path, text, named):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/tercet.toml").write_text(text)
    with pytest.raises(InputError, match=named):
        load_settings()


def test_a_custom_role_keeps_no_more_than_the_operator_grants():
    grants = Grants(custom_tools=("python", "desk.list"), services={"desk": Service(command=("x",))})
    assert grants.narrowed(["*"]) == ("python", "desk.list")
    assert grants.narrowed(["memory", "desk", "desk.open"]) == ("desk.list",)
    assert [bool(grants.mistake(name, custom=True)) for name in ("desk.list", "desk", "memory")] == [False, True, True]
