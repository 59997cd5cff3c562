"""The other ways in which a language's texts spell the words of its stop list."""

import unicodedata
from itertools import product

# The Simplified characters of the Chinese list, each with its Traditional forms as OpenCC has them.
_CHINESE = """
    万萬 与與 两兩 个個 临臨 为為爲 么麼 乌烏 于於 仅僅 从從 们們 会會 体體 余餘 借藉 傥儻 儿兒
    关關 内內 冲衝 况況 几幾 凭憑 则則 别別 办辦 区區 单單 却卻 后後 吓嚇 吗嗎 呕嘔 呗唄 呜嗚
    哒噠 哗譁 哟喲 喽嘍 嗳噯 嘘噓 处處 宁寧 对對 将將 尔爾 尽儘盡 岂豈 并並 开開 归歸 当噹當
    总總 愿願 换換 据據 无無 旧舊 时時 来來 极極 样樣 欤歟 没沒 点點 犹猶 独獨 着著 确確 离離
    种種 称稱 简簡 类類 紧緊 纵縱 经經 结結 给給 继繼 综綜 罢罷 腾騰 虽雖 见見 让讓 许許 论論
    设設 诚誠 话話 该該 说說説 请請 诸諸 谁誰 贼賊 赖賴 赶趕 转轉 较較 边邊 达達 过過 还還 这這
    进進 连連 里裏裡 鉴鑑 针針 问問 间間 随隨 难難 顺順 齐齊
"""
_YEH_AND_KAF = "\u06cc\u064a \u06a9\u0643"  # An Arabic keyboard types the second of each.
# The letters of a group stand for one another.
_GROUPS = {
    "el": "δ\u2206",  # The list has the sign for an increment in place of most deltas.
    "fa": _YEH_AND_KAF,
    "ro": "șş țţ",  # With a comma, or with a cedilla.
    "ur": _YEH_AND_KAF,
    "zh": _CHINESE,
}
_ALIKE = {
    language: {letter: group for group in groups.split() for letter in group}
    for language, groups in _GROUPS.items()
}
_GREEK_VOWELS, _ACUTE = "αεηιουω", "\u0301"


def spellings(word: str, language: str) -> set[str]:
    """The word itself is among them."""
    alike = _ALIKE.get(language, {})
    found = set(map("".join, product(*(alike.get(letter, letter) for letter in word))))
    if language == "el":  # The list leaves out most accents.
        found |= {accented for each in found for accented in _with_an_accent(each)}
    return found


def _with_an_accent(word: str) -> list[str]:
    ends = [place + 1 for place, letter in enumerate(word) if letter in _GREEK_VOWELS]
    return [unicodedata.normalize("NFC", word[:end] + _ACUTE + word[end:]) for end in ends]
