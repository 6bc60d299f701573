"""Graded exercises and an autograder for backpropagation and optimisers written by hand."""

__version__ = "1.0.0"
