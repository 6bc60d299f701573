"""Finds an author's slips in a spec or a solution, and says what each one is."""
