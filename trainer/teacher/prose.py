"""Normalised tokens in the form that a pretrained model expects."""

from monitor.text.vocabulary import ANY_DRUG, ANY_VACCINE

_PLACEHOLDERS = {
    "<user>": "@user",
    "<url>": "http://t.co",
    "<number>": "2",
    ANY_DRUG: "ibuprofen",
    ANY_VACCINE: "vaccine",
}


def as_prose(token: str) -> str:
    """A token with the space, if any, that stands before it."""
    return token if token in ",.;:!?" else " " + _PLACEHOLDERS.get(token, token)
