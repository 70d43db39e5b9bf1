import pytest

from tercet_roles.handoffs.research import Quotation
from tercet_roles.research.citing import Citing, listed
from tercet_roles.research.sources import Source, best_sentences, checked, ranked

PAGE = Source(
    "Bridge",
    "The bridge isn’t **unsafe** — it\n  carries 3.5 million cars.[12] It is not open at -5 degrees."
    " 東京は日本の首都です。 It weighs 10⁶ kg.",
)
OPENED = Quotation(text="The Harlow bridge opened in 1932. It is 1,200 m long.", title="Bridge")
DESIGNED = Quotation(text="Marta Quill designed the Harlow bridge.", title="Quill")


@pytest.mark.parametrize(
    ("words", "is_there"),
    [
        ("the bridge isn't unsafe - it carries", True),
        ("… carries 3.5 million cars. It is not open.", True),
        ("日本の首都", True),
        ("carries 35 million cars", False),
        ("5 million cars", False),
        ("safe — it carries", False),
        ("It is … open at -5 degrees", False),
        ("not open at 5 degrees", False),
        ("bridge", False),
        ("unsafe — it", False),
        ("It weighs 10⁶ kg", True),
        ("It weighs 106 kg", False),
        ("“ ” ...", False),
    ],
)
def test_a_quotation_may_differ_from_its_source_only_in_typography(words, is_there):
    assert bool(checked(words, [PAGE])) == is_there


@pytest.mark.parametrize(
    ("answer", "marked"),
    [
        ("Quill drew it [2]. It opened in 1932.[1]", "Quill drew it. [1] It opened in 1932. [2]"),
        ("Dr. Quill's is 1200 m long [1, 2]. It is red.", "Dr. Quill's is 1200 m long. [1][2] It is red. †"),
        ("It opened in 1933 [1].", "It opened in 1933. [1]†"),
        ("It is red [[7]1].", "It is red. †"),
        ("It is red [7].", "It is red. †"),
        ("See https://made-up.test/a [1]", "See https://made-up.test/a [1]†"),
        ('It "opened in 1932. It is" long.', 'It "opened in 1932. It is" long. [1]'),
        ('She said "it will stand forever" [2].', 'She said "it will stand forever" (not in the sources). [1]†'),
        ("She said ‘it won’t ever fall’ [2].", "She said ‘it won’t ever fall’ (not in the sources). [1]†"),
        ("She said 'it will stand' [2].", "She said 'it will stand' (not in the sources). [1]†"),
        ("It's Quill's, and the workers' too [2].", "It's Quill's, and the workers' too. [1]"),
        ('She said "it will [2]\nstand forever" [2]', 'She said "it will [1]†\nstand forever" [1]†'),
        ('> It "never" once closed [1]', '> “It "never" once closed” (not in the sources) [1]†'),
        ("Quill drew it [2].\nSource: a file\n\nIt is unsafe.", "Quill drew it. [1]\n\nIt is unsafe. †"),
        ("Quill drew it [2].\n\n**Bibliography**\n\n1. A book [1]\n\n2. Another", "Quill drew it. [1]"),
        ("> It never once closed [1]", "> “It never once closed” (not in the sources) [1]†"),
        ("In short:\n- Use `a[1]` here\n```\nb[2]\n```", "In short:\n- Use `a[1]` here †\n```\nb[2]\n```"),
        ("It is red all over. It is red all over.\n**Sources:**\n[1] A made-up book", "It is red all over. †"),
    ],
)
def test_a_sentence_with_no_quotation_behind_it_is_marked(answer, marked):
    assert Citing([OPENED, DESIGNED], "Who designed it?", by_words=False).check(answer) == marked


@pytest.mark.parametrize(
    ("sentence", "mark"),
    [
        ("The Harlow bridge was designed by Marta Quill.", "[1]"),
        ("Marta Quill designed it, and it opened in 1932.", "[1][2]"),
        ("The Harlow bridge was designed by Marta Smith.", "†"),
        ("Marta Quill never designed the Harlow bridge.", "†"),
        ("The Harlow bridge opened in 1923.", "†"),
        ("The designer was born in 1932.", "†"),
    ],
)
def test_code_cites_for_a_model_that_cannot_only_where_words_names_and_figures_agree(sentence, mark):
    check = Citing([OPENED, DESIGNED], "Where was the designer of the Harlow bridge born?", by_words=True)
    assert check.check(sentence) == f"{sentence} {mark}"


def test_code_quotes_the_sentence_with_what_is_asked_and_not_those_that_only_name_the_subject():
    lines = ["The Harlow bridge", *(f"The Harlow bridge is {each}." for each in ("red", "old", "long"))]
    lines.append("It was designed by Quill.")
    query = "Who was the designer of the Harlow bridge?"
    passages = ranked([Source(lines[0], "\n".join(lines))], query, "")
    assert best_sentences(passages, query)[0].text == lines[-1]


def test_a_sources_words_stay_text():
    quotation = Quotation(text="2*3 is ||six||, says __main__ in `a*b`", title="<b>x", url="http://site.test/a_b")
    assert listed([quotation]).splitlines() == [
        r"\<b>x · <http://site.test/a_b>",
        r"> [1] “2\*3 is \||six\||, says \_\_main\_\_ in `a*b`”",
    ]


@pytest.mark.parametrize(
    ("sentence", "mark"),
    [("See http://site.test/2019/a", "[1]"), ("See http://site.test/2019", "[1]†"), ("Quill drew it in 2019", "[1]†")],
)
def test_a_sources_address_backs_only_itself(sentence, mark):
    source = DESIGNED.model_copy(update={"url": "http://site.test/2019/a"})
    assert Citing([source], "Who?", by_words=False).check(f"{sentence} [1]") == f"{sentence} {mark}"
