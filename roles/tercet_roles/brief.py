"""What is asked at this point of a job: the request, with all that the person has added or taken back since."""

import hashlib
import json
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from tercet_roles.artifacts import Pool, Summary, Words
from tercet_roles.checks.example import Example
from tercet_roles.checks.reading import merge
from tercet_roles.checks.reading.queries import is_data
from tercet_roles.drafts.inspection import defined_functions
from tercet_roles.drafts.pieces import definitions
from tercet_roles.files import LONG_PASTE, PASTED, is_module, is_other_test, is_test_file
from tercet_roles.handoffs.case import Case
from tercet_roles.handoffs.project import Design
from tercet_roles.request import Earlier, Request
from tercet_tools.languages.catalog import LANGUAGES, PYTHON, Language
from tercet_tools.uploads.python import runs_as_sent

_IMPORT = re.compile(r"^(?:from|import) +([\w.]+)", re.MULTILINE)
_NOT_THE_DRAFTS = {*sys.stdlib_module_names, "pytest", "numpy"}


@dataclass(frozen=True)
class Brief:
    request: Request
    text: str  # The person's own words, in order.
    asked_earlier: tuple[str, ...]  # The messages of earlier jobs, or their summary.
    examples: tuple[Example, ...]
    contradicted: tuple[Example, ...]  # They cannot all hold, and the person has not said which is right.
    unread: tuple[str, ...]  # Checks that could not be read, and so cannot be run.
    retracted: frozenset[str]
    files: Mapping[str, str]  # The workspace before any draft.
    delivered: Mapping[str, str]  # Those of them that the team wrote in earlier jobs.
    pasted: str
    new_checks: bool  # This job brought checks of its own, so it asks for code whatever a model says.
    new_code: bool  # It brought code of the person's own.
    is_project: bool = False  # A team is making a whole project of it.
    language: Language = PYTHON
    tables: str = ""  # For SQL: the statements that make the person's tables.
    case: Case | None = None  # That code does not work, and has been run.

    def about(self, case: Case) -> "Brief":
        """Pasted code becomes a file like any other."""
        replaced = () if self.request.carry_on else case.pasted.values()
        long = {name: case.without_code(text) for name, text in self.files.items() if name == LONG_PASTE}
        return replace(
            self,
            case=case,
            request=self.request.model_copy(update={"quoted": case.without_code(self.request.quoted)}),
            text=case.without_code(self.text),
            asked_earlier=tuple(map(case.without_code, self.asked_earlier)),
            files={**self.files, **long, **case.files},
            delivered={name: text for name, text in self.delivered.items() if name not in replaced},
            pasted="",
            new_code=self.new_code or bool(replaced),
        )

    @property
    def test_files(self) -> list[str]:
        """The person's. No draft may replace one."""
        return [name for name in self.files if is_test_file(name) and name not in self.delivered]

    @property
    def sources(self) -> dict[str, str]:
        code = {name: text for name, text in self.files.items() if is_module(name, self.language)}
        return {name: text for name, text in code.items() if not _is_schema(name, text)}

    @property
    def supplied(self) -> dict[str, str]:
        """The code that the checks are about, as it was before the team touched it."""
        code = self.sources
        if self.pasted and not any(definitions(self.pasted) & definitions(text) for text in code.values()):
            code[self.awaited_file or PASTED.replace(PYTHON.suffix, self.suffix_run)] = self.pasted
        wanted = {*self.functions, *(part for module in self._imported for part in module.split("."))}
        checked = {name: text for name, text in code.items() if wanted & {PurePosixPath(name).stem, *definitions(text)}}
        return checked or code

    @property
    def suffix_run(self) -> str:
        """What a block with no tag is taken for."""
        return (self.language if self.language.runs else PYTHON).suffix

    @property
    def has_checks(self) -> bool:
        return bool(self.examples or self.test_files)

    @property
    def functions(self) -> list[str]:
        """The functions that the examples call."""
        return list(dict.fromkeys(example.function for example in self.examples if example.function))

    @property
    def awaited_file(self) -> str | None:
        """The file that the person's tests import and the workspace lacks."""
        present = {part for name in self.files for part in PurePosixPath(name.removesuffix(".py")).parts}
        missing = [module for module in self._imported if module.split(".")[0] not in present]
        # Tests import packages too. The draft's module is the one that they are named after, or the last of all.
        named = [module for module in missing if any(module.split(".")[-1] in name for name in self.test_files)]
        candidates = named or (missing if missing == self._imported else [])
        return candidates[-1].replace(".", "/") + ".py" if candidates else None

    @property
    def _imported(self) -> list[str]:
        modules = (module.strip(".") for name in self.test_files for module in _IMPORT.findall(self.files[name]))
        return [module for module in modules if module and module.split(".")[0] not in _NOT_THE_DRAFTS]

    def file_name(self, written: str = "") -> str:
        """What to call a file that the model left unnamed."""
        wanted = self.functions or defined_functions(written)
        defining = (name for name, text in self.sources.items() if set(wanted) & definitions(text))
        if known := next(defining, None) or self.awaited_file:
            return known
        if len(self.sources) == 1:
            return next(iter(self.sources))
        named = [name for name in wanted if re.search(rf"\b{re.escape(name)}\b", self.text)]
        stem = self.language.stem or next(iter(self.functions or named), "main")
        if self.language.runs and self.language is not PYTHON:
            return f"{'my_' * is_other_test(f'{stem}.js')}{stem}{self.language.suffix}"
        stem = stem.lower().lstrip("_")
        return f"my_{stem}.py" if stem in _NOT_THE_DRAFTS or is_test_file(f"{stem}.py") else f"{stem}.py"

    def workspace(self, files: Mapping[str, str]) -> dict[str, str]:
        """All that goes into the sandbox with a draft. A long message stays out, since it holds expected values."""
        is_data = any(LONG_PASTE in example.expression for example in self.examples)
        given = {name: text for name, text in self.files.items() if name != LONG_PASTE or is_data}
        return {**given, **files, **{name: self.files[name] for name in self.test_files}}

    def contents(self, files: Mapping[str, str]) -> dict[str, bytes]:
        """The workspace as bytes. A file that nobody has changed is run as it was sent."""
        texts, request = self.workspace(files), self.request
        unchanged = {
            name: data
            for name, data in request.originals.items()
            if texts.get(name) == request.files.get(name) and runs_as_sent(name, data, texts.get(name))
        }
        return {name: text.encode() for name, text in texts.items()} | unchanged

    def digest(self, files: Mapping[str, str]) -> str:
        """Ties a run to the exact bytes that were run."""
        return hashlib.sha256(json.dumps(self.workspace(files), sort_keys=True).encode()).hexdigest()


def _is_schema(name: str, text: str) -> bool:
    return name.endswith(".sql") and is_data(text)


def brief_of(request: Request, pool: Pool) -> Brief:
    carried = request.earlier.case if request.earlier and request.carry_on else None
    case = next((case for _, case in reversed(pool.holding(Case))), carried)
    return _as_asked(request, pool).about(case) if case else _as_asked(request, pool)


def _as_asked(request: Request, pool: Pool) -> Brief:
    earlier = request.earlier or Earlier(jobs=(), asked=())
    examples, retracted, pasted = earlier.examples, set(earlier.retracted), ""
    contradicted = list(earlier.contradicted)
    unread = list(earlier.unread_checks)
    attached, texts, language, tables = request.attached, [], PYTHON, ""
    for artifact, words in pool.holding(Words):
        language, tables = LANGUAGES.get(words.language, language), words.tables or tables
        examples = merge(examples, words.examples)
        settled = {example.key for example in words.examples}
        contradicted = [each for each in contradicted if each.key not in settled]
        contradicted += [each for pair in words.contradictions for each in pair]
        calls = tuple(example.expression for example in words.examples if example.expression)
        unread = [*(name for name in unread if not name.removeprefix("assert ").startswith(calls)), *words.unread]
        retracted = (retracted - {example.name for example in words.examples}) | set(words.retracted)
        attached |= words.files
        pasted = words.pasted.get(PASTED, pasted)
        if not words.retracted:
            texts.append(artifact.text)
    # The checks follow the code into another language, as far as they can be put in it.
    carried = [(example, example.in_language(language)) for example in examples if example.name not in retracted]
    examples = tuple(example for _, example in carried if example)
    unread += [old.name for old, new in carried if not (new or language.embedded or LANGUAGES[old.language].embedded)]
    is_ported = any(old is not new for old, new in carried[:1])
    deleted = [name for _, design in pool.holding(Design)[-1:] for name in design.deleted]
    files = {name: text for name, text in (request.files | attached).items() if name not in deleted}
    stated = any(words.examples or words.contradictions for _, words in pool.holding(Words))
    checked = files if request.carry_on else attached
    return Brief(
        request,
        text="\n\n".join(filter(None, texts)),
        asked_earlier=tuple(summary.text for summary, _ in pool.holding(Summary)[-1:]) or earlier.asked,
        examples=tuple(example for example in examples if example.name not in retracted),
        contradicted=tuple(example for example in dict.fromkeys(contradicted) if example.name not in retracted),
        unread=tuple(name for name in dict.fromkeys(unread) if name not in retracted),
        retracted=frozenset(retracted),
        files=files,
        delivered={name: files[name] for name in earlier.delivered if name in files and name not in attached},
        pasted=pasted or ("" if is_ported else earlier.pasted),
        is_project=bool(pool.of("project")),
        language=language,
        tables=tables,
        new_checks=stated or bool(request.carry_on and examples) or any(map(is_test_file, checked)),
        new_code=bool(pasted)
        or any(is_module(name, language) and not _is_schema(name, attached[name]) for name in attached),
    )
