"""From the text of a post to words, and the drugs and reactions among them."""
