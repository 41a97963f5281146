"""Labelled files, the corpus, augmentation and batching."""
