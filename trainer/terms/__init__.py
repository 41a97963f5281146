"""Builds the tables of drugs and reactions that the daemon ships with."""
