"""Fine-tunes a transformer and scores the transfer set with it."""
