"""What a review finds."""

from typing import Literal

from tercet_tools.values import Value

Severity = Literal["high", "medium", "low"]


class Finding(Value):
    """Code has checked its file and line against the material, and only code sets `shown`."""

    file: str
    line: int
    severity: Severity
    text: str
    rule: str = ""  # ruff's, if ruff found it.
    test: str = ""
    shown: bool = False
    evidence: str = ""  # How its test failed, or why the test shows nothing.


class Findings(Value):
    """The review so far. Each role publishes it whole."""

    type: Literal["findings"] = "findings"
    findings: tuple[Finding, ...] = ()
    read: tuple[str, ...] = ()  # The files on which a model gave a readable reply.
    linted: tuple[str, ...] = ()
    misplaced: int = 0  # Findings that were dropped, as their file or line is not in the material.
    gaps: tuple[str, ...] = ()  # One sentence for each thing that was left undone.

    def __or__(self, part: "Findings") -> "Findings":
        """With one more part done. A finding that it repeats has now been tested."""
        findings = {(each.file, each.line, each.text): each for each in (*self.findings, *part.findings)}
        more = {name: tuple(dict.fromkeys(getattr(self, name) + getattr(part, name))) for name in ("read", "gaps")}
        misplaced = self.misplaced + part.misplaced
        return self.model_copy(update={"findings": tuple(findings.values()), "misplaced": misplaced, **more})
