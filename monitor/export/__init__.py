"""Files for spreadsheets. Users' text stays text in them, and never becomes a formula."""
