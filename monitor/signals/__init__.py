"""Surge detection over the published events."""
