"""The rxwatch daemon: posts in, flagged events out."""
