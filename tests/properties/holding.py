"""How a property is declared, and the inputs that all families are made from."""

from random import Random

from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st

SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
)

# What every reader of text must bear, whatever its own syntax.
MARKS = [*" \t\n'\"`\\/()[]{}<>|,.:;=*#-_@$%~!?+&a1A", "\r\n", "\r", "\n\n", "    ", "```", '"""']
ODDITIES = [*"\0\x0c\x1f\x85\xa0\u2028\u200b\ufeff²٣İßé“’語😀", "9" * 5000, "a" * 300, "(" * 250, "[" * 1100]

# One draw for a whole text: a draw for each piece costs more than the readers do. So nothing can be shrunk.
randoms = st.binary(min_size=8, max_size=8).map(Random)


def holds(*strategies, examples=100):
    """CI tries the same `examples` inputs each time. fuzz.py tries new ones for as long as it is told to."""

    def declare(check):
        @settings(SEEDED, max_examples=examples)
        @given(st.tuples(*strategies))
        def test(arguments):
            note(ascii(arguments))  # Else a failure shows only the seed of a text.
            check(*arguments)

        test.fuzzed = (check, st.tuples(*strategies))
        return test

    return declare


def texts(pieces, samples=()):
    """The pieces in any order, or a real sample that is garbled with them, which gets further into a reader."""

    def text(random):
        chosen = [random.choice(kind) for kind in random.choices([pieces, MARKS, ODDITIES], [12, 7, 1], k=30)]
        if samples and random.random() < 0.7:
            return garbled(random, random.choice(samples), chosen)
        return "".join(chosen[: random.choice([3, 6, 12, 30])])

    return randoms.map(text)


def garbled(random, data, pieces):
    """Text or bytes, with a few stretches overwritten, cut out or repeated, or the end lost."""
    for _ in range(random.choice([1, 1, 2, 3, 6])):
        start, piece = random.randint(0, len(data)), random.choice(pieces)
        end = start + random.choice([1, 2, 5, 20, 80])
        changes = [
            (start, piece, start),
            (start, piece, start + len(piece)),
            (start, piece[:0], end),
            (end, piece[:0], start),
        ]
        kept, put, resumed = random.choice(changes) if random.random() < 0.95 else (start, piece, len(data))
        data = data[:kept] + put + data[resumed:]
    return data


def assert_inside(path):
    """A relative path that any file system takes, and that leads neither out of a workspace nor into its `.git`."""
    parts = path.split("/")
    assert not {"", ".", "..", ".git"} & {part.lower() for part in parts}, path
    assert not set(path) & set("\\\0\n\r:"), path
    assert all(len(part.encode()) <= 255 for part in parts), path


def assert_storable(value):
    assert type(value).model_validate_json(value.model_dump_json()) == value
