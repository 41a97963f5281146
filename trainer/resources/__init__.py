"""Model-written patterns, terms and behavioural tests."""

from pathlib import Path

RESOURCES = Path(__file__).parent
