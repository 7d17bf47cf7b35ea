"""The words that answer scales use, in English and Chinese, and the scales that they make up.

A label has a sense, such as `+very` for "strongly agree" and 非常满意. Its number depends on its
company: "agree" is 4 of 5, but 6 of 7 beside "somewhat agree". A ladder lists the senses on each
point of one scale, and fits a column if it has every sense there, each on a point of its own.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache

from entreval.tables.text import key

Ladder = Mapping[str, int]

_DEGREES = {
    "slight": "slightly|a little|a bit|mildly|有点|有些|有点儿|稍微|略微|稍|略",
    "some": "somewhat|rather|quite|mostly|tend to|partly|partially|比较|较|较为|部分|大致",
    "basic": "基本",
    "moderate": "moderately|fairly",
    "plain": "",
    "very": "strongly|very|highly|very much|非常|很|十分|强烈|特别",
    "extreme": "extremely|completely|totally|entirely|fully|definitely|完全|极其|极|极为|极度",
}
_ENGLISH = {
    "agree": "disagree", "satisfied": "dissatisfied|unsatisfied", "likely": "unlikely",
    "important": "unimportant", "good": "poor|bad", "true": "untrue|false", "high": "low",
    "helpful": "unhelpful", "useful": "useless", "effective": "ineffective",
    "confident": "unconfident", "interested": "uninterested", "willing": "unwilling",
    "positive": "negative", "happy": "unhappy", "familiar": "unfamiliar", "strong": "weak",
}  # fmt: skip
_CHINESE = (
    "同意 满意 符合 赞同 赞成 认同 认可 重要 愿意 可能 了解 "
    "好 喜欢 感兴趣 有用 有效 自信 合理 充足 熟悉"
)
_CHINESE_PAIRS = {"好": "差", "高": "低", "强": "弱", "有帮助": "没帮助|没有帮助", "同意": "反对"}
_OTHERS = {
    "0": "neutral|neither|undecided|not sure|unsure|uncertain|average|general|moderate|medium|"
    "so-so|ok|okay|一般|中立|中等|中|中性|不确定|不一定|说不清|说不准|无所谓|普通|还行|"
    "一般般|帮助一般|既不同意也不反对",
    "fair": "fair|satisfactory|acceptable|pass|合格|及格",
    "+extreme": "excellent|outstanding|优秀|优|extremely",
    "+very": "very|very much|帮助很大|帮助非常大",
    "+plain": "良好|良",
    "+moderate": "moderately",
    "+slight": "slightly|a little",
    "-some": "below average|帮助不大|帮助较小|帮助很小|没什么帮助",
    "+some": "above average|帮助较大|帮助比较大",
    "-extreme": "terrible|awful|fail|not at all|不合格|不及格|毫无帮助",
    "never": "never|从不|从来不|从未|从来没有",
    "rarely": "rarely|seldom|很少|极少|较少",
    "occasionally": "occasionally|偶尔",
    "sometimes": "sometimes|有时|有时候",
    "half": "about half the time",
    "often": "often|frequently|usually|most of the time|经常|常常",
    "very often": "very often",
    "always": "always|总是|一直",
}
_SKIPS = (
    "(跳过)|(空)|跳过|未作答|未填|缺失|不知道|不清楚|拒绝回答|拒答|无法评价|不适用|skipped|missing|"
    "don't know|dont know|do not know|i don't know|no answer|no opinion|no response|refused|"
    "prefer not to say|prefer not to answer|no basis for evaluation|not applicable|n/a"
)
_MIDDLE = re.compile(r"neither.+n?or.+|既不.+也不.+|一般(同意|满意|符合|重要)")
_LETTERED = re.compile(r"^\(?[a-g][.、):]")

# Points are parted by commas, the lowest first. Of the ladders that fit, the earlier is taken.
_STRONG, _MILD = "{0}very {0}extreme", "{0}slight {0}some {0}basic {0}moderate"
_MIRRORED = (
    f"{_MILD} {{0}}plain, {_STRONG}",
    f"{_MILD}, {{0}}plain",
    f"{_MILD}, {{0}}plain, {_STRONG}",
    f"{{0}}slight, {{0}}some {{0}}basic {{0}}moderate {{0}}plain, {_STRONG}",
    f"{_MILD} {{0}}plain, {{0}}very, {{0}}extreme",
)
# The upper part of a seven-point scale looks the same, so this fits only if all five occur.
_LOPSIDED = "-plain -some, 0 fair, +some +basic +moderate, +plain, +very +extreme"
_ONE_SIDED = (
    "-plain -some, fair 0, +plain, +very, +extreme",
    "-plain -some, fair, 0, +plain, +very +extreme",
    _LOPSIDED,
    # 没有帮助 and 帮助不大 are the two lowest points, as are 不满意 and 不太满意.
    "-plain, -some, 0, +some +plain, +very +extreme",
    # Where no label is neutral, 基本满意 is the middle.
    "-very -extreme, -plain -some, +basic, +plain +some, +very +extreme",
    "-extreme -plain, +slight, +moderate +some +basic, +very, +extreme",
    "-extreme -plain, +slight, +moderate, +plain, +very",
    "never, rarely occasionally, sometimes half, often, always",
    "never, rarely, occasionally, often, always",
    "never, rarely occasionally, sometimes, often, very often",
    "never, sometimes, half, often, always",
    "never, rarely, occasionally, sometimes, often, very often, always",
)
_FOUR_GRADES = (
    "-extreme -very -plain -some, fair 0, +plain, +very +extreme",
    "never, rarely occasionally, sometimes, often",
)
_BESIDE_THE_MIDDLE = 10


def _ladder(points: list[str]) -> Ladder:
    return {sense: at for at, senses in enumerate(points, 1) for sense in senses.split()}


def _mirrored(half: str) -> Ladder:
    below, above = half.format("-").split(","), half.format("+").split(",")
    return _ladder([*reversed(below), "0 fair", *above])


def points_of(ladder: Ladder) -> int:
    return max(ladder.values())


LADDERS = sorted(
    [*map(_mirrored, _MIRRORED), *(_ladder(text.split(",")) for text in _ONE_SIDED)], key=points_of
)
GRADES = LADDERS[0]


def _without_middle(ladder: Ladder) -> Ladder:
    middle = (points_of(ladder) + 1) // 2
    return {sense: at - (at > middle) for sense, at in ladder.items() if at != middle}


# A column that fits one of these may only lack an answer, so it takes one on further evidence.
_EVEN = [*map(_without_middle, LADDERS), *(_ladder(text.split(",")) for text in _FOUR_GRADES)]


def label_key(label: str) -> str:
    """A label without its case, spacing, option letter or closing stop."""
    return _LETTERED.sub("", key(label).replace("’", "'")).rstrip(".。!")


@cache
def _senses() -> dict[str, str]:
    stems = {**_ENGLISH, **{stem: f"不{stem}" for stem in _CHINESE.split()}}
    senses = {}
    for good, bad in (*stems.items(), *_CHINESE_PAIRS.items()):
        for sign, words in (("+", [good]), ("-", bad.split("|"))):
            for degree, adverbs in _DEGREES.items():
                for word, adverb in ((w, a) for w in words for a in adverbs.split("|")):
                    senses[adverb + word] = senses[word + adverb] = sign + degree
        senses |= {f"not {good}": "-plain", f"not at all {good}": "-extreme"}
        senses |= {f"not {good} at all": "-extreme", f"一点也不{good}": "-extreme"}
        senses |= dict.fromkeys((f"不太{good}", f"不大{good}", f"not very {good}"), "-some")
    senses |= {word: sense for sense, words in _OTHERS.items() for word in words.split("|")}
    senses |= dict.fromkeys(_SKIPS.split("|"), "skip")
    return {label_key(label): sense for label, sense in senses.items()}


def sense_of(label: str) -> str | None:
    """What a label means: a sense on the ladders, `skip`, or None if it is not known."""
    word = label_key(label)
    return _senses().get(word) or ("0" if _MIDDLE.fullmatch(word) else None)


def _fits(ladder: Ladder, senses: Collection[str]) -> bool:
    if len(senses) < points_of(ladder) and ladder == _ladder(_LOPSIDED.split(",")):
        return False
    return len({ladder[sense] for sense in senses if sense in ladder}) == len(senses)


def choose_ladders(
    columns: Mapping[str, Mapping[str, int]], points: Mapping[str, int | None]
) -> dict[str, Ladder]:
    """A ladder for each column, given how often each sense is in it, and its points if known.

    The ladder that fits most columns goes first, so that a column in which some answers happen
    not to occur is read like its neighbours. Where none fits, the one that knows most cells is.
    """

    def allowed(column: str, ladder: Ladder) -> bool:
        return points[column] == points_of(ladder) if points[column] else points_of(ladder) % 2 == 1

    ladders = [*LADDERS, *_EVEN]

    fitting = [
        {c for c, senses in columns.items() if allowed(c, ladder) and _fits(ladder, senses)}
        for ladder in ladders
    ]
    chosen: dict[str, Ladder] = {}
    while any(left := [fit - chosen.keys() for fit in fitting]):
        best = max(left, key=len)
        chosen |= dict.fromkeys(best, ladders[left.index(best)])
    for column in columns.keys() - chosen.keys():
        known = [
            sum(n for sense, n in columns[column].items() if sense in ladder)
            * allowed(column, ladder)
            for ladder in ladders
        ]
        chosen[column] = ladders[known.index(max(known))] if any(known) else {}
    return chosen


def forced_choices(
    columns: Mapping[str, Mapping[str, int]], ladders: Mapping[str, Ladder]
) -> dict[str, Ladder]:
    """Shorter ladders for the columns whose respondents were plainly offered no middle answer."""
    closed: dict[str, Ladder] = {}
    for ladder in LADDERS:
        alike, counts = [c for c in columns if ladders[c] is ladder], Counter[int]()
        for column in alike:
            for sense, count in columns[column].items():
                counts[ladder.get(sense, 0)] += count
        middle, top = (points_of(ladder) + 1) // 2, points_of(ladder)
        beside = min(counts[middle - 1], counts[middle + 1])
        if not counts[middle] and counts[top] and beside >= _BESIDE_THE_MIDDLE:
            closed |= dict.fromkeys(alike, _without_middle(ladder))
    return closed


def height(sense: str) -> int:
    """A sense's rough place from 1 to 5: enough to tell which way a file's codes run."""
    return next(ladder[sense] for ladder in LADDERS if sense in ladder)
