"""Runs the cases, compares what comes back and gives marks. All of it in the trusted process."""
