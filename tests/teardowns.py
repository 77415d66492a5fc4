"""Checking a teardown of a root that is all applied."""

from tests.charts import rendered_findings


def teardown(folder, text, files=None):
    return rendered_findings(folder, text, files=files, destroying=True, all_applied=True)


def too_early(folder, text, files=None):
    """Each finding as (severity, rule, what has to go first, what has to stay)."""
    findings = teardown(folder, text, files)
    return [(f.severity, f.rule, str(f.address), str(f.must_precede)) for f in findings]
