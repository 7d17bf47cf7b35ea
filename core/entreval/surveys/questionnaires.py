"""The two questionnaires that entreval ships. The wording is its own, and is not validated.

The topics and the mentality factors, with their frequencies, are those of the papers.
"""

from itertools import zip_longest
from pathlib import Path

import pandas as pd

from entreval.language import N_, Language, _, speaking
from entreval.surveys.topics import Item
from entreval.tables.headers import header_for
from entreval.tables.writing import write_csv

_LANGUAGES: tuple[Language, ...] = ("en", "zh")
_QUALITY = {
    N_("Curriculum design"): (
        N_("The entrepreneurship courses have clear aims."),
        N_("The courses connect with my own subject."),
        N_("The cases that we study are recent and real."),
        N_("The courses build on each other in a sensible order."),
        N_("Assessment rewards what I can do, and not only what I remember."),
    ),
    N_("Training and skills"): (
        N_("I have enough chances to practise on real projects."),
        N_("The training has improved my skill at planning a venture."),
    ),
    N_("Resources"): (
        N_("I can use a workspace and equipment when a project needs them."),
        N_("I know how to get funding for a student project."),
        N_("The learning materials meet my needs."),
    ),
    N_("Teachers"): (
        N_("My teachers know entrepreneurship well."),
        N_("My teachers draw on practical experience of business."),
        N_("My teachers get us to take an active part."),
        N_("I get useful feedback on my ideas."),
        N_("I can reach a mentor when I need one."),
    ),
    N_("Entrepreneurial environment"): (
        N_("My university encourages students to try new ventures."),
        N_("My university puts me in touch with founders and firms."),
    ),
}
# Each factor, how often the paper's interviews raised it (528 times in all), and our statement.
_MENTALITY = {
    N_("Entrepreneurial expectations"): (
        (N_("Enthusiasm"), 34, N_("The thought of building a venture excites me.")),
        (N_("Interest"), 23, N_("I follow news about new businesses for pleasure.")),
        (N_("Self-confidence"), 23, N_("I believe that I could make a venture work.")),
        (N_("Support from family and friends"), 12, N_("Those close to me would back my venture.")),
        (N_("Diligence"), 18, N_("I put in the hours that a goal demands.")),
    ),
    N_("Opportunity recognition"): (
        (N_("Seizing opportunities"), 26, N_("When I see an opening, I take it.")),
        (N_("Continued innovation"), 24, N_("I keep looking for better ways to do things.")),
        (N_("Access to information"), 18, N_("I know where to learn about a market.")),
        (N_("Taking action"), 24, N_("I turn my ideas into first steps quickly.")),
    ),
    N_("Team integration ability"): (
        (N_("Leadership"), 32, N_("I can unite people behind a goal.")),
        (N_("Teamwork"), 25, N_("I work well with people unlike me.")),
        (N_("Sense of responsibility"), 24, N_("I answer for the results of my work.")),
        (N_("Persistence"), 31, N_("I finish what I start, even when it drags on.")),
        (N_("Communication"), 13, N_("I explain my ideas so that others understand.")),
    ),
    N_("Risk prevention ability"): (
        (N_("Resilience"), 24, N_("I recover quickly from a setback.")),
        (N_("Readiness to correct"), 16, N_("I change course when I see that I was wrong.")),
        (N_("Making choices"), 20, N_("I can choose well among uncertain options.")),
        (N_("Adventurousness"), 30, N_("I accept a risk when the goal is worth it.")),
        (N_("Calmness"), 17, N_("I think clearly under pressure.")),
    ),
    N_("Entrepreneurial value orientation"): (
        (N_("Professionalism"), 21, N_("I hold my work to a professional standard.")),
        (N_("Career plan"), 12, N_("I have a clear plan for my career.")),
        (N_("Active thinking"), 28, N_("I think problems through without being asked to.")),
        (N_("Sense of achievement"), 33, N_("Making something of my own fulfils me.")),
    ),
}
_IN_THE_PAPER = {
    "Self-confidence": "Confidence", "Diligence": "Diligent", "Taking action": "Action",
    "Seizing opportunities": "Seize the opportunity", "Resilience": "Antifrustration",
    "Continued innovation": "Continue to innovate", "Readiness to correct": "Actively correct",
    "Making choices": "Choice", "Adventurousness": "Adventurous",
}  # fmt: skip
_CHOICES = (
    N_("Strongly disagree"), N_("Disagree"), N_("Neutral"), N_("Agree"), N_("Strongly agree")
)  # fmt: skip


def _in_every_language(*texts: str) -> tuple[str, ...]:
    found = []
    for language in _LANGUAGES:
        with speaking(language):
            found += [_(text) for text in texts]
    return tuple(found)


def quality_items() -> list[Item]:
    """X1 to X17. A survey may also head them with their statements."""
    listed = [(topic, text) for topic, texts in _QUALITY.items() for text in texts]
    return [
        Item(f"X{at}", _(topic), aliases=_in_every_language(text))
        for at, (topic, text) in enumerate(listed, 1)
    ]


def mentality_items() -> list[Item]:
    """M1 to M23, set by set. A survey may also head them with their names or statements.

    The paper's own codes, F1 to F23, work too. They take the first factor of each set, then the
    second of each, and so on.
    """
    by_place = [f[0] for place in zip_longest(*_MENTALITY.values()) for f in place if f]
    items: list[Item] = []
    for topic, factors in _MENTALITY.items():
        for name, weight, text in factors:
            papers = (_IN_THE_PAPER.get(name, name), f"F{by_place.index(name) + 1}")
            aliases = (*_in_every_language(name, text), *papers)
            items.append(Item(f"M{len(items) + 1}", _(topic), weight, False, _(name), aliases))
    return items


def write_questionnaires(folder: Path) -> list[Path]:
    """Write both questionnaires in both languages, and each one's table of topics."""
    folder.mkdir(parents=True, exist_ok=True)
    written = [folder / "topics.csv", folder / "factors.csv"]
    topics = pd.DataFrame([(i.name, i.topic) for i in quality_items()], columns=["item", "topic"])
    write_csv(topics.rename(columns=header_for), written[0])
    factors = [(i.name, i.topic, i.weight, i.label) for i in mentality_items()]
    headers = [header_for(name) for name in ("item", "topic", "weight", "name")]
    write_csv(pd.DataFrame(factors, columns=headers), written[1])
    for language in _LANGUAGES:
        with speaking(language):
            for name, text in _questionnaires().items():
                written.append(folder / f"{name}-questionnaire.{language}.txt")
                written[-1].write_text(text, encoding="utf-8-sig")
    return written


def _questionnaires() -> dict[str, str]:
    quality = [text for texts in _QUALITY.values() for text in texts]
    mentality = [text for factors in _MENTALITY.values() for _name, _weight, text in factors]
    return {
        "quality": _questionnaire(
            _("The quality of entrepreneurship education"),
            [f"X{at} {_(text)}" for at, text in enumerate(quality, 1)],
            "[satisfied] " + _("Overall, are you satisfied with your entrepreneurship education?"),
        ),
        "mentality": _questionnaire(
            _("Entrepreneurial mentality"),
            [f"M{at} {_(text)}" for at, text in enumerate(mentality, 1)],
            "[intends] " + _("Do you intend to start a business within five years?"),
        ),
    }


def _questionnaire(title: str, statements: list[str], outcome: str) -> str:
    """Plain text, with each question above its choices, to paste into a survey platform."""
    choices = [_(choice) for choice in _CHOICES]
    questions = [
        ["[institution] " + _("Which university do you attend?")],
        *([statement, *choices] for statement in statements),
        [outcome, _("Yes"), _("No")],
    ]
    notice = _(
        "This questionnaire is not validated. Pilot it and check its reliability before any "
        "decision rests on it. Keep the code at the start of each question: entreval finds the "
        "answers by it."
    )
    numbered = [f"{at}. " + "\n".join(lines) for at, lines in enumerate(questions, 1)]
    return "\n\n".join([title, notice, *numbered]) + "\n"
