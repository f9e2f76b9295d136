"""What a column's name hints at. A hint never decides alone: the values must agree with it."""

import re
import unicodedata

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zà-ÿ]+|#")

# Each hint has whole words, and fragments for scripts that put no space between words.
_HINTS = {
    "id": ("id ids uid uuid guid key # no nr num number mrn", "编号 編號 学号 學號 工号 序号 序號"),
    "entity": (
        "subject patient student pupil customer client user person participant member account "
        "employee household respondent individual firm",
        "客户 客戶 用户 患者 学生 學生",
    ),
    "thing": (
        "store shop branch outlet site warehouse dept department region district zone city country "
        "station route product item sku brand category model type",
        "门店 門市 商品",
    ),
    "count": ("of count n total per", "数 數"),
    "birth": (
        "birth birthday birthdate dob born built construction founded manufacture manufactured",
        "生日 出生 建築 建筑 建成",
    ),
    "year": ("year yr years año ano jahr année fy", "年"),
    "month": ("month mon mnth mo mes monat mois", "月"),
    "day": ("day dia día tag jour", "日"),
    "time": (
        "date time term period season semester quarter timestamp dt",
        "日期 时间 時間 年月 学期 學期",
    ),
    "latitude": ("lat latitude", "纬度 緯度"),
    "longitude": ("lon lng long longitude", "经度 經度"),
}


def fold_name(name: str) -> str:
    """Names that differ only in case, spaces or underscores are one name."""
    return fold_value(unicodedata.normalize("NFKC", str(name)).replace("_", " "))


def fold_value(text: str) -> str:
    """Without its letter case and its spare spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def is_code(text: str) -> bool:
    """Whether its letter case may matter, as in b7, x or mW. In a word it does not."""
    return (
        len(text) < 2
        or any(map(str.isdigit, text))
        or text not in (text.lower(), text.upper(), text.title(), text.capitalize())
    )


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def hints(name: str, hint: str) -> bool:
    words, fragments = (part.split() for part in _HINTS[hint])
    return any(word in words for word in words_of(name)) or any(part in name for part in fragments)


def without_hint(name: str, hint: str) -> str:
    """What is left of a name: "pickup" of "pickup_lat", to pair it with "pickup_lon"."""
    words, fragments = (part.split() for part in _HINTS[hint])
    rest = re.sub("|".join(fragments), "", "".join(re.findall(r"[^\x00-ÿ]", name)))
    return " ".join([*(word for word in words_of(name) if word not in words), *rest.split()])
