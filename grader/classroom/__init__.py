"""A whole class: from the download to results, reports and the gradebook."""
