"""From the errors of a run that has failed, and the files, to their causes."""
