"""A word, a table or a saved file puts no request on the path of another kind. The messages are model-written."""

import pytest

from tercet_roles.messages.language import language_of
from tests.rigs.jobs import a_request, critic, outcomes, prompts, solve, solved
from tests.rigs.script import fenced

FILMS = {"films.csv": "title,plot,year\nUp,A house flies,2009\nJaws,A shark,1975\n"}
COUNT = "print(len(open('films.csv').readlines()) - 1)"
SAVE = "def save(path, text):\n    with open(path, 'w') as file:\n        return file.write(text)\n"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("reverse a linked list with node, value and next", "python"),
        ("Remove HTML tags from a string", "python"),
        ("Convert markdown to HTML", "python"),
        ("Extract all emails from a text using regex", "python"),
        ("Escape a string for SQL LIKE", "python"),
        ("Load this CSV into sqlite", "python"),
        ("A URL shortener with Flask and SQLite", "python"),
        ("write a pandas query for rows of the table where x > 3", "python"),
        ("make a discord bot that shows roblox user stats", "python"),
        ("write a script that checks if my rust server is online", "python"),
        ("Write a function converting temperature in F to temperature in C.", "python"),
        ("A quiz game about JavaScript", "python"),
        ("a temperature converter in C", "c"),
        ("write a function that sums a list in rust", "rust"),
        ("a script that kills the player in my roblox game", "luau"),
        ("top 3 products per category in postgres", "sql"),
        ("find emails using regex\nshould match: a@b.c", "regex"),
        ("make a landing page in html and css", "html"),
    ],
)
def test_what_the_code_deals_with_is_not_its_language(text, language):
    assert language_of(a_request(text)).name == language


async def test_a_function_that_saves_a_file_is_judged_by_checks_and_not_by_its_demonstration(app, team_model):
    team_model.when("programmer", fenced(f"{SAVE}\n\nif __name__ == '__main__':\n    save('demo.txt', 'Hi')"))
    team_model.when("critic", critic("assert save('a.txt', 'Hi') == 2"))
    result = await solve(app, "write a function that saves text to a file", effort="quick")
    assert (list(outcomes(result, "team").values()), result.made) == ([True], {})
    assert result.headline == "Passes 1 check that the team wrote itself."


@pytest.mark.parametrize(
    ("text", "code", "verdict"),
    [
        ("which film has the longest plot? Draw conclusions, and no chart", COUNT, "self_tested"),
        ("count the films", "# films.csv\nprint(2)", "untested"),
        ("write a CLI that counts the rows of any CSV", "import sys\nprint(len(open(sys.argv[1]).read()))", "untested"),
        ("chart the years", "years = [2009, 1975]  # From films.csv\nopen('a.svg', 'w').write(str(years))", "failed"),
        ("chart the years", "def draw():\n    open('a.svg', 'w').write(open('films.csv').read())", "failed"),
    ],
    ids=["no picture", "made up", "a tool", "a chart of made-up data", "never drawn"],
)
async def test_a_run_counts_only_if_it_does_what_was_asked_with_the_table(app, team_model, text, code, verdict):
    team_model.when("programmer", fenced(code, "main.py"))
    assert (await solve(app, text, files=FILMS, effort="quick")).verdict == verdict


async def test_a_function_that_is_given_a_table_is_judged_by_its_example(app, team_model):
    code = "def rows(path):\n    return len(open(path).readlines()) - 1\n"
    team_model.when("programmer", fenced(f"{code}\n\nif __name__ == '__main__':\n    rows('a.csv')"))
    result = await solve(app, "write rows(path). rows('films.csv') == 2", files=FILMS, effort="quick")
    assert (result.verdict, outcomes(result, "team")) == ("passed", {})
    assert "Save a chart" not in prompts(team_model, "programmer")[0]


async def test_trying_harder_still_wants_the_chart(app, team_model):
    team_model.when("programmer", fenced(COUNT, "main.py"))
    first = await solved(app, "chart the years", files=FILMS, effort="quick")
    assert (await solve(app, "", after=first, carry_on=True, effort="quick")).verdict == "failed"
