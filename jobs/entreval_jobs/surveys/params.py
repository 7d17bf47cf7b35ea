"""The parameters that both survey jobs take."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat, StringConstraints

from entreval.language import N_
from entreval_jobs.kind import ColumnOf, Params, Source

Check = Literal["straight-lining", "speeding", "duplicates"]
COLUMN = ColumnOf("survey")


class SurveyParams(Params):
    survey: Annotated[Path, Source()] = Field(description=N_("The survey, a row a response."))
    target: Annotated[str | None, COLUMN] = Field(
        None, description=N_("The column of the outcome: yes or no, or a scale.")
    )
    topics: Annotated[Path | None, Source()] = Field(
        None,
        description=N_(
            "A table with the columns item and topic, and optionally weight and reverse. "
            "Without it, the items are those of entreval's own questionnaire."
        ),
    )
    by: Annotated[str | None, COLUMN] = Field(
        None, description=N_("The column of universities. One headed institution is found unasked.")
    )
    positive: list[str] = Field([], description=N_("A value of the outcome that counts as yes."))
    cut: FiniteFloat | None = Field(
        None, description=N_("The least value of a scale that counts as yes; else its median.")
    )
    points: int | None = Field(
        None, ge=2, le=11, description=N_("The points on the answer scale; else 5 or 7, as found.")
    )
    reverse: Annotated[list[str], COLUMN] = Field(
        [], description=N_("An item on which a low answer is the good one.")
    )
    skip: list[FiniteFloat] = Field([], description=N_("A further code that stands for no answer."))
    label: list[Annotated[str, StringConstraints(pattern=r"^.+= ?([1-9]|1[01])$")]] = Field(
        [], description=N_("A further answer label with its point, such as “so-so=3”.")
    )
    drop: list[Check] = Field([], description=N_("Leave out the responses that this check flags."))
    student: Annotated[str | None, COLUMN] = Field(
        None, description=N_("The column that tells students apart, to pair and to find repeats.")
    )
    wave: Annotated[str | None, COLUMN] = Field(
        None, description=N_("The column that says before or after the course.")
    )
    before: Annotated[Path | None, Source()] = Field(
        None, description=N_("The same survey from before the course, if it is a file of its own.")
    )
    year: str | None = Field(
        None,
        pattern=r"^all$|(19|2[0-9])[0-9]{2}",
        description=N_("The year to score, or all; the latest, if not given."),
    )
    choices: Annotated[Path | None, Source()] = Field(
        None, description=N_("Students who opted out or are to be deleted: student, choice.")
    )
    synthetic: bool = Field(False, description=N_("Mark the reports as made from synthetic data."))

    @property
    def labels(self) -> dict[str, int]:
        pairs = (text.rpartition("=") for text in self.label)
        return {label.strip(): int(point) for label, _sign, point in pairs}
