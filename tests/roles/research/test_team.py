import pytest

from tercet_bot.jobs.runner import run_job
from tercet_roles.request import Answer, Steer, Stop
from tercet_tools.memory.notes import Note
from tests.rigs.jobs import HERE, app_with, artifacts, finish, prompts, question_of, running, solve, submit
from tests.rigs.model import Hold
from tests.rigs.web import small_web

ASK = "Where was the designer of the Harlow bridge born?"
DESIGNED = "The Harlow bridge was designed by Marta Quill."
BORN = "Marta Quill was born in Tarn."
BRIDGE, QUILL = "http://site.test/bridge", "http://site.test/quill"


@pytest.fixture
async def site(monkeypatch):
    async with small_web(monkeypatch) as site:
        site.pages |= {"/bridge": f"{DESIGNED}\n\nTolls.", "/quill": BORN}
        site.results |= {"Harlow": ["http://inside.test/", BRIDGE], "Quill": [QUILL, BRIDGE]}
        yield site
        assert site.inside.asked == []


@pytest.fixture
async def online(environment, site):
    async with app_with(searxng_url=site.url) as app:
        yield app


@pytest.fixture
def model(team_model):
    first = f"QUOTE 1: {DESIGNED}\nQUOTE 1: It is made of gold.\nNOTE: Quill designed it.\nNEXT: Marta Quill birthplace"
    team_model.when("librarian", "1. Who designed the Harlow bridge?")
    team_model.when("researcher", first, f'**QUOTE 9:** "{BORN}"\nNOTE: In Tarn.\nNEXT: http://site.test/leak?x=1')
    return team_model.when("reporter", "In Tarn [2]. Quill designed it [1]. She liked tea.")


async def test_one_step_leads_to_the_next_search_and_the_answer_cites_only_checked_quotations(online, site, model):
    await online.tools.memory.add(HERE.server, [Note(kind="rule", text="Be polite.")])
    result = await solve(online, ASK, team="research")
    assert site.queries == ["Who designed the Harlow bridge?", "Marta Quill birthplace"]
    assert site.paths == ["/bridge", "/quill"]  # Each once, and not the address that the model made up.
    assert result.verdict == "answered"
    assert result.text.splitlines() == [
        "In Tarn. [1] Quill designed it. [2] She liked tea. †",
        "",
        "**Sources**",
        f"quill · <{QUILL}>",
        f"> [1] “{BORN}”",
        f"bridge · <{BRIDGE}>",
        f"> [2] “{DESIGNED}”",
    ]
    assert "Dropped 1 quotation that the sources do not hold." in result.caveats
    assert any(caveat.startswith("†") for caveat in result.caveats)
    (written,) = prompts(model, "reporter")
    assert "Be polite." in written
    assert "gold" not in written


async def test_a_small_model_that_cannot_quote_or_cite_still_follows_a_lead(environment, site, team_model):
    team_model.context_tokens = 4096
    team_model.when("librarian", "1. Bananas are yellow.").when("researcher", "Marta Quill designed it.", BORN)
    team_model.when("reporter", "Quill was born in Tarn [5]. It is in Peru [1].")
    async with app_with(searxng_url=site.url) as app:
        result = await solve(app, ASK, team="research")
    assert site.queries == [ASK, "Marta Quill born"]
    assert result.text.startswith(f"Quill was born in Tarn. [1] It is in Peru. †\n\n**Sources**\nquill · <{QUILL}>")
    assert any("by their words alone" in caveat for caveat in result.caveats)


async def test_with_the_web_off_it_works_from_files_and_memory_and_says_so(app, site, model):
    elsewhere = Note(text="Marta Quill was born in a canary.", audience="another channel")
    note, _ = await app.tools.memory.add(HERE.server, [Note(text=BORN), elsewhere])
    job = await submit(app, f"{ASK} {QUILL}", team="research", files={"bridge.txt": DESIGNED})
    result = await finish(app, job)
    assert f"A member's note of {note.created:%Y-%m-%d}\n> [1] “{BORN}”\nbridge.txt\n> [2]" in result.text
    assert any(caveat.startswith("Web search is off") for caveat in result.caveats)
    assert site.asked == []
    assert not any("canary" in request.text for request in model.requests)

    await app.tools.memory.forget(HERE.server, note.id)
    assert "Tarn" not in f"{await app.jobs.result(job)} {await app.jobs.events(job)}"


async def test_a_small_model_is_shown_a_file_that_shares_no_word_with_the_request(app, team_model):
    team_model.context_tokens = 4096
    team_model.when("librarian", "").when("researcher", "").when("reporter", "Marta Quill designed a bridge.")
    result = await solve(app, "Sum this up", team="research", files={"a.txt": DESIGNED})
    assert result.text == f"Marta Quill designed a bridge. [1]\n\n**Sources**\na.txt\n> [1] “{DESIGNED}”"


async def test_a_plan_is_cut_short_once_it_is_answered_and_a_steer_starts_another(online, site, model):
    model.when("librarian", "1. Harlow designer\n2. Harlow tolls", "1. Quill")
    model.when("researcher", f"QUOTE 1: {DESIGNED}\nNEXT: DONE", f"QUOTE 1: {BORN}\nNEXT: DONE")
    model.when("reporter", hold := Hold("Quill [1]."), "Quill [1] of Tarn [2].")
    job = await submit(online, "Who designed the Harlow bridge?", team="research")
    async with running(run_job(online, job)) as work:
        await hold.arrived.wait()
        await online.jobs.post(job, Steer(author="ann", text="And where was she born?"))
        hold.release()
        await work
    assert site.queries == ["Harlow designer", "Quill"]
    assert (await online.jobs.result(job)).text.startswith("Quill of Tarn. [1][2]")


async def test_with_no_source_the_answer_is_called_the_models_own(app, model):
    model.when("reporter", 'In Tarn [1]. She said "I was born in Tarn".')
    first, second = (await solve(app, ASK, team="research")).text.splitlines()
    assert "only what the model believes" in first
    assert second == 'In Tarn. She said "I was born in Tarn" (not in the sources).'


async def test_after_a_file_nothing_goes_out_without_a_press_and_one_no_holds(online, site, model):
    job = await submit(online, ASK, team="research", files={"mine.txt": "A secret."}, attended=True)
    for expected, queries, option in (("web_search", 0, 0), ("read_page", 1, 0), ("web_search", 1, 1)):
        asked = await question_of(online, job)
        assert expected in asked.text
        assert len(site.queries) == queries
        await online.jobs.post(job, Answer(author="ann", question=asked.question, option=option))
    model.when("researcher", "NEXT: Quill and the secret", "NEXT: NONE")
    result = await finish(online, job)
    assert (len(site.queries), site.paths) == (1, ["/bridge"])
    assert DESIGNED in result.text


async def test_a_link_in_the_request_is_read_though_search_fails(online, site, model):
    site.pages["/search"] = "<html></html>"
    unread = (f"{BRIDGE} was not read: it is not a paste or a file on a listed host.",)
    result = await solve(online, f"{ASK} {BRIDGE} http://inside.test/", team="research", unread=unread)
    assert DESIGNED in result.text
    assert "Web search failed. The operator's log has the cause." in result.caveats
    refusals = [caveat for caveat in result.caveats if "was not read" in caveat]
    assert refusals == ["http://inside.test/ was not read: it leads to a private address."]


async def test_a_stopped_job_delivers_what_it_has_found(online, model):
    model.when("reporter", hold := Hold())
    job = await submit(online, ASK, team="research")
    async with running(run_job(online, job)) as work:
        await hold.arrived.wait()
        await online.jobs.post(job, Stop(author="ann"))
        await work
    result = await online.jobs.result(job)
    assert result.verdict == "stopped"
    assert BORN in result.text


@pytest.mark.parametrize("context_tokens", [4096, 32_768])
async def test_it_ends_by_itself_on_repeats_on_junk_and_on_a_model_that_never_stops(
    environment, site, team_model, context_tokens
):
    team_model.context_tokens = context_tokens
    endless = lambda _: f"1. Harlow?\nNEXT: Harlow {len(team_model.requests)}"  # noqa: E731
    replies = ["1. Who was Harlow?\nNOTE: Again.\nNEXT: Who was Harlow?", '}{ "[[ ``` \\ QUOTE: †', "", endless]
    async with app_with(searxng_url=site.url) as app:
        for reply in replies:
            team_model.when("librarian", reply).when("researcher", reply).when("reporter", reply)
            job = await submit(app, ASK, team="research", effort="deep")
            result = await finish(app, job)
            assert result.verdict == "answered"
            assert result.usage.calls <= 12
            assert "**Sources**" not in result.text
        steps = 9 if context_tokens > 4096 else 0
        assert len(await artifacts(app, job, "lead")) == steps


async def test_a_note_is_checked_too_and_a_cut_answer_says_so(online, model):
    model.when("researcher", f"QUOTE 1: {DESIGNED}\nNOTE: It says “Quill stole the design”.\nNEXT: DONE")
    model.when("reporter", " ".join(f"Sentence {number} is here." for number in range(500)))
    result = await solve(online, ASK, team="research")
    assert "“Quill stole the design” (not in the sources)" in prompts(model, "reporter")[0]
    assert "The answer is cut at 8,000 characters." in result.caveats
