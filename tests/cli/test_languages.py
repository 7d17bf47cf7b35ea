from string import Formatter

from entreval.language import catalogue
from scripts.untranslated import SOURCE, messages, untranslated


def fields(text):
    return {(name, style) for _text, name, style, _conversion in Formatter().parse(text) if name}


def test_every_message_has_its_chinese():
    assert untranslated(SOURCE) == []


def test_every_translation_is_of_a_message_in_use():
    assert catalogue("zh").keys() - set(messages(SOURCE)) == set()


def test_every_translation_has_its_messages_fields():
    assert [
        text for text, chinese in catalogue("zh").items() if fields(text) != fields(chinese)
    ] == []


def test_help_follows_the_language_setting(run, monkeypatch):
    monkeypatch.setenv("ENTREVAL_LANGUAGE", "zh")
    assert "解释两次评价为何不同" in run("--help").stdout
    assert "存放结果的文件夹" in run("tree", "--help").stdout
    assert "有效天数。  [default: 365]" in run("token", "create", "--help").stdout
    monkeypatch.delenv("ENTREVAL_LANGUAGE")
    assert "How long it lasts." in run("token", "create", "--help").stdout
