"""Measures bundles on labelled posts, ordinary traffic and written sentences."""
