"""The headers that entreval knows, each with the other ways that people write it."""

from collections.abc import Sequence

from entreval.language import current_language
from entreval.tables.text import key

_ALIASES = {
    "institution": (
        "institution id", "institution code", "university", "院校代码", "学校代码", "高校代码",
        "学校标识码", "院校", "学校", "高校", "机构", "单位",
    ),
    "name": ("institution name", "名称", "院校名称", "学校名称", "高校名称", "指标名称"),
    "group": (
        "peer group", "组别", "分组", "类别", "院校类型", "学校类型", "类型",
        "院校类别", "学校类别", "办学层次", "院校层次",
    ),
    "year": ("academic year", "年份", "年度", "学年", "年"),
    "code": ("indicator code", "代码", "编码", "指标代码", "指标编码", "指标编号"),
    "parent": ("上级", "父级", "上级代码", "上级指标"),
    "weight": ("weights", "权重", "权数", "权重系数", "分值"),
    "direction": ("方向", "指标方向", "指标性质", "指标属性", "属性", "正负向"),
    "worst": ("最差值", "最差", "不允许值"),
    "best": ("最优值", "最优", "最佳值", "满意值"),
    "per": ("除以", "分母", "基数"),
    "unit": ("计量单位", "单位"),
    "allowna": ("allow n/a", "可不适用"),
    "source": ("数据来源",),
    "namezh": ("中文名称",),
    "definition": ("定义", "指标说明", "说明"),
    "expert": ("专家", "专家编号"),
    "a": ("指标a", "甲", "指标甲"),
    "b": ("指标b", "乙", "指标乙"),
    "value": ("值", "数值", "比值", "标度"),
    "importance": ("重要性", "重要程度"),
    "setting": ("设置", "设置项"),
    "reviewer": ("评审人", "评委", "评审专家"),
    "grade": ("等级", "评级", "评价等级"),
    "student": ("student id", "学生", "学号"),
    "course": ("course id", "课程", "课程代码", "课程编号"),
    "rating": ("评分",),
    "item": ("题项", "题目", "题号"),
    "topic": ("主题", "维度"),
}  # fmt: skip
_SPELLINGS = {name: (name, *map(key, others)) for name, others in _ALIASES.items()}


def spellings(name: str) -> tuple[str, ...]:
    """The keys of every header that stands for `name`, the plainest first."""
    return _SPELLINGS.get(key(name), (key(name),))


IDENTIFIERS = frozenset(
    spelling
    for name in ("id", "institution", "student", "course", "expert", "reviewer", "code", "parent")
    for spelling in spellings(name)
)


def header_for(name: str) -> str:
    """How to head the column `name` in the current language."""
    chinese = (alias for alias in _ALIASES.get(key(name), ()) if not alias.isascii())
    return next(chinese, name) if current_language() == "zh" else name


def offered(names: Sequence[str]) -> str:
    """The header to ask for: the first of `names`, in Chinese with a Chinese one before it."""
    chinese = [header for header in map(header_for, names) if not header.isascii()]
    both = chinese and names[0].isascii() and current_language() == "zh"
    return f"{chinese[0]}”或“{names[0]}" if both else names[0]
