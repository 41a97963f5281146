"""Writes trained networks as a bundle."""
