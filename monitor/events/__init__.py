"""Decisions, and the events that carry them."""
