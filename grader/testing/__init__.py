"""The checks as pytest items. They are graded as by the commands, and only reported here."""
