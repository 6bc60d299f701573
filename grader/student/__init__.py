"""What a student does with their own work: check it, get hints, draw it and train with it."""
