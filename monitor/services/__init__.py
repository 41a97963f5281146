"""The long-running loops, and the life cycle that they share."""
