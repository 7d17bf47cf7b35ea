"""What keeps people out of results: the smallest groups to describe, and what identifies one."""

import re
import unicodedata

import numpy as np
from numpy.typing import ArrayLike

from entreval.arrays import Mask
from entreval.language import _
from entreval.tables.text import key

FEWEST_STUDENTS = 10
# With fewer other universities than this, their median comes too close to being one rival's figure.
FEWEST_PEERS = 5

QUESTION_NUMBER = re.compile(r"^(\d+) ?[、.]\s*(?:\((\d+)\))?\s*")
_ASKING = re.compile(
    r"^(请问|请输入|请填写|请选择|请留下|(please)?enter|whatis)?(您的?|你的?|your)?"
)
_PERSONAL = re.compile(
    r"(来自)?ip(address|地址)?|(recipient|first|last|full|user|given|family|student|sur)*name"
    r"|(recipient)?e-?mail(address)?|(tele|mobile|cell)?phone(number|no\.?)?|mobile(number)?|tel"
    r"|external(data)?reference|location(latitude|longitude|accuracy)|(home)?address"
    r"|(学生|真实)?姓名|名字|昵称|用户名|(手机|(联系)?电话)(号码?)?|联系方式|(电子)?(邮箱|邮件)(地址)?"
    r"|身份证(号码?)?|微信(号|昵称)?|qq(号码?)?|openid|(家庭)?[住地]址|地理位置.*|来源详情"
)
PERSONAL_VALUE = (
    r"(\d{1,3}\.){3}\d{1,3}.*|\S+@\S+\.\S+|(\+?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
    r"|\+\d[\d ()-]{7,}|\(?\d{3}\)?[ -]\d{3}-\d{4}"
    r"|[1-8]\d{5}(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d{4}[\dXx]"
)
"""An IP address, an e-mail address, a phone number or a resident identity number."""


def too_few(students: ArrayLike, fewest: int = FEWEST_STUDENTS) -> Mask:
    counts = np.asarray(students)
    return np.asarray((counts > 0) & (counts < fewest))


def withheld(parts: ArrayLike, fewest: int = FEWEST_STUDENTS) -> Mask:
    """Complementary suppression of the parts of a published total, along the last axis.

    The small parts are withheld. If together they are still too few, so is the next smallest.
    """
    counts = np.asarray(parts, float)
    small, large = too_few(counts, fewest), counts >= fewest
    following = np.where(large, counts, np.inf).argmin(axis=-1, keepdims=True)
    exposed = too_few((counts * small).sum(axis=-1, keepdims=True), fewest)
    return np.asarray(small | (exposed & large & (np.arange(counts.shape[-1]) == following)))


def withholding_rule() -> str:
    return _(
        "A figure that describes fewer than {fewest} students is withheld, and so is any other "
        "that would give it away.",
        fewest=FEWEST_STUDENTS,
    )


def withholding_note() -> str:
    return _(
        "Figures for under {count} rows are withheld. If the rows are not people, give "
        "--exact-counts.",
        count=FEWEST_STUDENTS,
    )


def asked(header: str) -> str:
    """The key of what a header asks for, without a question's number, politeness or punctuation."""
    text = key(QUESTION_NUMBER.sub("", unicodedata.normalize("NFKC", header)))
    return _ASKING.sub("", re.sub(r"\(.*\)|[:?*。]", "", text))


def is_personal(header: str) -> bool:
    """Whether the column holds people's names, or ways to reach or locate them."""
    return bool(_PERSONAL.fullmatch(asked(header)))
