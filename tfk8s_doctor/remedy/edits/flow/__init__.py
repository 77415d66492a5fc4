"""Where a written value goes, by the references alone."""
