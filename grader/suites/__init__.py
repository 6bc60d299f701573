"""Suites: the checks of an assignment as plain data, with no solution in them."""
