"""A file's bytes as text."""

import re

import chardet

from turnlog_service.refusal import quoted
from turnlog_service.rosters.reading import MAX_BYTES, Reading, unreadable

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WESTERN = "cp1252"
# A few names are enough to doubt the Western code page, but too few to be sure of one of these.
_OTHERS = ("cp1250", "cp1251", "koi8-r", "cp1253", "cp1255", "gb18030", "cp932")
_ACCENTED_WORD = re.compile(r"[A-Za-z]{0,30}+[^\x00-\x7f](?:[A-Za-z]|[^\x00-\x7f]){0,30}")
# Python also has codecs that are no character sets, and some of those are very slow.
_ENCODING = re.compile(
    r"(?:utf|cp|windows|iso|latin|koi8|mac|gb|big5|shift|euc)[\w-]{0,20}", re.IGNORECASE | re.ASCII
)
_NO_TEXT = (
    "The file is not xlsx, nor text in Unicode or a known code page, or it holds control codes. "
    "Save it as xlsx, CSV (UTF-8) or JSON."
)


def _accented_word(text: str) -> str:
    found = _ACCENTED_WORD.search(text)
    return quoted(found[0] if found else "")


def _as_named(data: bytes, encoding: str) -> str:
    if not _ENCODING.fullmatch(encoding):
        raise unreadable(f"{quoted(encoding)} is no encoding that turnlog knows. Name one such as cp1250.")
    try:
        # UTF-7 can give half of a surrogate pair, which no message can carry.
        return data.decode(encoding).removeprefix("\ufeff").encode().decode()
    except (LookupError, UnicodeError):
        raise unreadable(f"The file cannot be read as {quoted(encoding)}. Save it as CSV (UTF-8).") from None


def text_of(data: bytes, encoding: str, reading: Reading) -> str:
    """`encoding` is empty unless the user has named it."""
    if encoding:
        return _as_named(data, encoding)
    known = (*_UNICODE, _WESTERN, *_OTHERS)
    found = chardet.detect(data, include_encodings=known, max_bytes=MAX_BYTES, compat_names=False)["encoding"]
    try:
        text = data.decode(found or "")
    except (LookupError, UnicodeError):
        raise unreadable(_NO_TEXT) from None
    if found in _UNICODE or text.isascii():
        return text
    western = data.decode(_WESTERN, "replace")
    if text != western:
        raise unreadable(
            f"The file is not in Unicode and does not name its code page: it may say {_accented_word(text)} "
            f"({found}) or {_accented_word(western)} ({_WESTERN}). "
            f"Save it as CSV (UTF-8) or xlsx, or name the right one, as in --encoding {found}."
        )
    reading.remark(
        "The file is not in Unicode and does not name its code page. It was read as Western European, "
        f"which gives {_accented_word(text)}. If that is wrong, save it as CSV (UTF-8) or xlsx."
    )
    return text
