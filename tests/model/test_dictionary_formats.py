"""Other tools' dictionaries are read or refused, never misread."""

import json
import math
from string import ascii_lowercase

import pytest

from agdsl.errors import DataError
from agdsl.model.dictionary.formats import FORMATS, read_entries
from tests.support.runs import write

ICU = "あいだ\t95\nあいする\t247\nあなた\t66\nあき\t83\nあきれる\t115\n"
READ = {
    "list": [
        ("fox\n\nice cream\nA/B测试\n-ing\n#tag", ["fox", "ice cream", "A/B测试", "ing", "#tag"]),
        ('# Thai words\nต่าง ๆ\n"星河Note 7X"\n"Area 51"', ["ต่าง ๆ", "星河Note 7X", "Area 51"]),
        ("星河Note 7X\n1,000\n小船", ["星河Note 7X", "1,000", "小船"]),
        ("Area 51\n" + "fox\n" * 30, ["Area 51", *["fox"] * 30]),
        ("维生素 A\n维生素 B12", ["维生素 A", "维生素 B12"]),
        ("## Pieces\nwalk\n##ing", ["walk", "##ing"]),
    ],
    "jieba": [
        (
            "T恤 20 n\n小船 n\n河边 80\n狐狸",
            [("T恤", 20), ("小船", None), ("河边", 80), ("狐狸", None)],
        ),
        ("河边 0\n狐狸\n小船 !", [("河边", 0), ("狐狸", None), ("小船", math.inf)]),
        ("Edu Trust认证 2000\n云计算 product", [("Edu Trust认证", 2000), ("云计算", None)]),
        ("the 1,200 d\nice cream 3\nfox 12", [("the", 1200), ("ice cream", 3), ("fox", 12)]),
        ('"Area 51" 4\nun- 2', [("Area 51", 4), ("un", 2)]),
        ('fox "30"\nrun "2"', [("fox", 30), ("run", 2)]),
        ("iPhone n\n电话 n\nsend it", ["iPhone", "电话", "send it"]),
    ],
    "counts-first": [("     12 walk\n      3 ice cream", [("walk", 12), ("ice cream", 3)])],
    "table": [
        ("fox,30,noun\nrun,2,verb", [("fox", 30), ("run", 2)]),
        ("fox,30,", [("fox", 30)]),
        ("fox;noun;30\nrun;verb;", [("fox", 30), ("run", None)]),
        ("word\tcount\na\t1\nb\t!\nc", [("a", 1), ("b", math.inf), ("c", None)]),
        ("9\tfox\n4\tice cream", [("fox", 9), ("ice cream", 4)]),
        ("1,fox,30\n2,run,9\n3,the,7", [("fox", 30), ("run", 9), ("the", 7)]),
        ('id,gloss,Word\n7,"red, small",fox\n,,\n9,x,"say ""a"""', ["fox", 'say "a"']),
        ("狐狸\tfox\n小船\tboat", ["狐狸", "小船"]),
        ("第 3\t5\nArea 51\t2", [("第 3", 5), ("Area 51", 2)]),
        (",term\n0,fox\n1,run", ["fox", "run"]),
        (",0\n0,fox\n1,run\n2,dog", ["fox", "run", "dog"]),
        ("fox:30\nrun:2", [("fox", 30), ("run", 2)]),
        ('"a|b"|30\nrun|2', [("a|b", 30), ("run", 2)]),
        ("狐狸\t300\n河边 80\n小船\u30002 nr1", [("狐狸", 300), ("河边", 80), ("小船", 2)]),
        ("fox\t30 n\nrun\t2", [("fox", 30), ("run", 2)]),
        ("小米 11\tPRODUCT\n华为\tORG", ["小米 11", "华为"]),
        ("word\tcount\n狐狸\t3\n小船 5", [("狐狸", 3), ("小船", 5)]),
        (
            "狐狸\t300 nrt\n河边\t0 nrfg\n小船\t! n",
            [("狐狸", 300), ("河边", 0), ("小船", math.inf)],
        ),
        ('"小米 11"\tnz\n华为\tnz', ["小米 11", "华为"]),
        ("fox,,\nrun,,", ["fox", "run"]),
    ],
    "icu": [
        (
            " # Copyright (C) 2016 and later: Unicode, Inc. and others.\n #\n" + ICU,
            [("あいだ", 5 / 3), ("あいする", 1), ("あなた", 5), ("あき", 2.5), ("あきれる", 1.25)],
        )
    ],
    "json": [
        (json.dumps({letter: n for n, letter in enumerate(ascii_lowercase)}), [*ascii_lowercase]),
        ('{"fox": 0, "dog": 2, "cat": 1}', [("fox", 0), ("dog", 2), ("cat", 1)]),
        ('["fox", "-ing"]', ["fox", "-ing"]),
        ('{\n "fox": 3,\n "dog": "!"\n}', [("fox", 3), ("dog", math.inf)]),
    ],
    "mecab": [
        ("東京駅,*,*,0,名詞", ["東京駅"]),
        (
            '東京スカイツリー,1288,1288,-4000,名詞,固有名詞\n"1,2",,,10,名詞',
            ["東京スカイツリー", "1,2"],
        ),
    ],
    "lac": [
        ("春天/SEASON\n花/n 开/v\n秋天的风", ["春天", "花", "开", "秋天的风"]),
        ("卡拉OK/n\niPhone/nz\n花/n", ["卡拉OK", "iPhone", "花"]),
    ],
    "rime": [("# Rime\n---\nname: my\n...\n小船\txiao chuan\t0\n狐狸", ["小船", "狐狸"])],
    "morfessor": [("# Output\n3 walk + ing\n2 walk", [("walk", 5), ("ing", 3)])],
    "hanlp": [("希望 v 386 n 96\n小船 n 2", [("希望", 482), ("小船", 2)])],
    "cedict": [
        ("# CC-CEDICT\n#! version=1\n傳統 传统 [chuan2 tong3] /tradition/", ["傳統", "传统"]),
    ],
    "hunspell": [
        ("5\nwalk/DGS", ["walk"]),
        ("5 # roughly\nwalk/DGS", ["walk"]),
        ("3\nfox\nand\\/or\nran/X po:verb", ["fox", "and/or", "ran"]),
    ],
}


def read(text, tmp_path, format=None):
    return read_entries(str(write(tmp_path / "d", text)), format)[1]


def test_every_format_has_examples():
    assert set(READ) == {each.name for each in FORMATS}


@pytest.mark.parametrize(
    ("format", "text", "wanted"), [(name, *case) for name in READ for case in READ[name]]
)
def test_each_format_is_found_by_itself(format, text, wanted, tmp_path):
    wanted = [(entry, None) if isinstance(entry, str) else entry for entry in wanted]
    assert read(text, tmp_path) == read(text, tmp_path, format) == wanted
    assert read("\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n", tmp_path) == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<?xml version="1.0"?>\n<lift version="0.13">', "d:1: this is a LIFT lexicon"),
        ("\\lx fox\n\\ps n\n\n\\lx run\n\\ps v", "d:1: this is a file of backslash tiers"),
        ('{"word": "fox"}\n{"word": "dog"}', "JSON, but not one list"),
        (ICU, "as table and as icu; say which with --dictionary-format"),
        ("Area 51\nfox\nrun", "as list and as jieba"),
        ("fox,noun\nrun,verb", "as list and as table"),
        ("fox,dog,cat,bird", "as list and as table"),
        ("word,sentiment\nwalk,0\ntalk,1", "name it `count`"),
        ("-ing !\nwalk 3", "d:1: .* an affix"),
        ("云计算 TECH\n李小福 PER", "as list and as jieba"),
        ("fox\t30\nrun\t4\nArea 51", "d:3: .* a space where others have a tab"),
        ("fox 30\tn\nrun\tv", "d:1: .* may end in a count"),
        ("狐狸 300\tPER\n河边 0\tLOC", "d:1: .* may end in a count"),
        ("id,word,count\n1,-ing,!", "d:2: .* an affix"),
        ("河边 ！\n小船 4", "d:1: .* where a count"),
        ("河边 -3\n小船 4", "d:1: .* where a count"),
        ("fox,30,2\nrun,4,17", "2 columns hold numbers"),
        ("▁the\t-3.5\ning\t-4.25", "d:1: .* has '-3.5' where a count"),
        ("fox 1029.391\ndog 1.029,5", "d:2: the count"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(text, message, tmp_path):
    with pytest.raises(DataError, match=message):
        read(text, tmp_path)
