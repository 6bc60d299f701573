"""Results, for terminals, browsers, spreadsheets and CI."""
