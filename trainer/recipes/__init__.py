"""From a corpus to a bundle: the distilled recipe, the paper's, and fine-tuning."""
