"""Which character set a text file is in."""

from pathlib import Path

import chardet

from firmspace.crm.importing.choices import MAX_BYTES

WESTERN = "cp1252"
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# By code page, the countries in which Windows saves text in it.
_COUNTRIES = {
    "cp1250": "AL BA CZ HR HU ME PL RO SI SK",
    "cp1251": "BG BY KG KZ MK MN RS RU TJ UA",
    "cp1253": "CY GR",
    "cp1254": "AZ TR UZ",
    "cp1255": "IL",
    "cp1256": "AE BH DZ EG IQ IR JO KW LB LY MA OM PK QA SA SY TN YE",
    "cp1257": "EE LT LV",
    "cp1258": "VN",
    "cp874": "TH",
    "cp932": "JP",
    "gb18030": "CN",
    "cp949": "KR",
    "big5hkscs": "HK MO TW",
}
NAMES = {
    "utf-8": "UTF-8",
    **{page: page.replace("cp", "Windows-") for page in (WESTERN, *_COUNTRIES)},
    "gb18030": "GB 18030",
    "big5hkscs": "Big5",
    "mac-roman": "Mac Roman",
    "cp850": "DOS 850",
}


def code_page_of(country: str) -> str:
    return next((page for page, codes in _COUNTRIES.items() if country in codes.split()), WESTERN)


def encoding_of(path: Path, code_page: str = WESTERN) -> str:
    """Unicode, or else the code page. A short file cannot tell one code page from another."""
    found = chardet.detect(
        path.read_bytes(),
        include_encodings=["ascii", *_UNICODE, code_page],
        no_match_encoding=code_page,
        max_bytes=MAX_BYTES,
        compat_names=False,
    )
    return found["encoding"] or code_page
