"""People say "California" where databases say 'CA'."""

import re

_STATES = """Alabama AL,Alaska AK,Arizona AZ,Arkansas AR,California CA,Colorado CO,Connecticut CT,Delaware DE,
Florida FL,Georgia GA,Hawaii HI,Idaho ID,Illinois IL,Indiana IN,Iowa IA,Kansas KS,Kentucky KY,Louisiana LA,
Maine ME,Maryland MD,Massachusetts MA,Michigan MI,Minnesota MN,Mississippi MS,Missouri MO,Montana MT,Nebraska NE,
Nevada NV,New Hampshire NH,New Jersey NJ,New Mexico NM,New York NY,North Carolina NC,North Dakota ND,Ohio OH,
Oklahoma OK,Oregon OR,Pennsylvania PA,Rhode Island RI,South Carolina SC,South Dakota SD,Tennessee TN,Texas TX,
Utah UT,Vermont VT,Virginia VA,Washington WA,West Virginia WV,Wisconsin WI,Wyoming WY"""
_CODES = {state.strip()[:-3].lower(): state[-2:] for state in _STATES.split(",")}
_NAMES = re.compile(rf"\b(?:{'|'.join(_CODES)})\b", re.IGNORECASE | re.ASCII)


def with_region_codes(text: str) -> str:
    """The text, with the postal code after each US state that it names."""
    return _NAMES.sub(lambda state: f"{state[0]} {_CODES[state[0].lower()]}", text)
