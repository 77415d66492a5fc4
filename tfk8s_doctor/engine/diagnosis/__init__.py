"""`diagnose`: finds the causes of a failed run from its log and the files."""
