"""Data sets, recipes, the teacher and evaluation."""
