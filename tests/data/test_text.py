"""Free text in any script: telling it from codes and names, and cutting it into terms."""

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score
from support import reviews, table

import hpo_cli
from hpo_cli.data.text import counts_of, is_free_text
from hpo_cli.io.words import Words

CHINESE = "商品价格颜色昨天客服收到大小这个包装快递"
KATAKANA = "アイウエオカキクケコサシスセソ"
KOREAN = "배송이빠르고가격도좋아요"
THAI = "กขคงจชดตทนบปพมยรลวสอาเแ"
EMOJI = "😀😡👍👎🎉💔🔥🙏📦🚚⭐❌"


def drawn(characters, length, count=200, seed=0):
    return ["".join(own) for own in np.random.default_rng(seed).choice(list(characters), (count, length))]


def counted(texts, terms):
    return counts_of(Words(pa.array(texts), np.arange(len(texts))), terms)


TEXTS = {
    "Chinese": drawn(CHINESE, 8),
    "Japanese": drawn(CHINESE + KATAKANA, 12),
    "Korean": drawn(KOREAN, 12),
    "Thai": drawn(THAI, 30),
    "emoji": drawn(EMOJI, 2),
    "words and emoji": [f"so good {own}" for own in drawn(EMOJI, 2)],
}
NO_TEXTS = {
    "hashes": drawn("0123456789abcdef", 32),
    "labelled codes": [f"北京市朝阳区订单编号{at:06}" for at in range(200)],
    "marked codes": [f"📦📦{at:06}" for at in range(200)],
    "number plates": [f"{own}A{at:05}" for at, own in enumerate(drawn(CHINESE, 1))],
    "Chinese names": drawn(CHINESE, 3),
    "Japanese names": [f"{own[:3]} {own[3:]}" for own in drawn(KATAKANA, 7)],
    "Thai names": [f"{own[:7]} {own[7:]}" for own in drawn(THAI, 16)],
    "Cyrillic codes": drawn("АБВГДЕЖЗ0123456789", 20),  # noqa: RUF001
}


@pytest.mark.parametrize("name", [*TEXTS, *NO_TEXTS])
def test_text_in_any_script_is_told_from_codes_and_names(name):
    values = (TEXTS | NO_TEXTS)[name]
    assert is_free_text(sorted(set(values)), len(values)) == (name in TEXTS)


@pytest.mark.parametrize(
    ("text", "part", "shared"),
    [
        ("商品很喜欢这个", "喜欢", 3),  # two characters, and their pair
        ("新しいiphoneです", "iPhone", 1),
        ("좋아요", "좋아", 3),
        ("ผมชอบมาก", "ชอบ", 6),  # three letters, two pairs, and all three
        ("fine😀👍🏽", "👍", 1),
        ("🇩🇪🇸🇪", "🇪🇸", 0),  # a flag is one term, so none is read across two
        ("كِتَاب", "ك", 0),  # a vowel sign does not end a word
    ],
)
def test_a_text_shares_the_terms_of_its_parts(text, part, shared):
    counts = counted([text, part], "any_script")
    assert len(set(counts[0].indices) & set(counts[1].indices)) == shared


def test_text_with_spaces_has_the_same_terms_either_way():
    texts = [*reviews([0, 1]), "Café, 1 star_2!", "Очень хорошо", "बहुत अच्छा है"]
    assert (counted(texts, "any_script") != counted(texts, "words")).nnz == 0


@pytest.mark.parametrize(
    ("filler", "liked", "disliked"), [(CHINESE, "喜欢", "失望"), (EMOJI[4:], "😀", "😡")], ids=["Chinese", "emoji"]
)
def test_a_model_reads_text_without_spaces(project, filler, liked, disliked):
    def rows(seed):
        y = np.arange(200) % 2
        texts = zip(drawn(filler, 6, seed=seed), y, strict=True)
        notes = [own[:3] + (liked if likes else disliked) + own[3:] for own, likes in texts]
        return table(rows=200, seed=seed).assign(note=notes, y=y)

    model = hpo_cli.load_model(project.write(rows(0), companions=False).model(num_iterations=10))
    assert roc_auc_score(rows(1)["y"], model.predict_proba(rows(1))[:, 1]) > 0.99
