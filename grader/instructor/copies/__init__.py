"""Finds work that is more alike than chance explains. It is for staff, and changes no mark."""
