"""Local Helm charts, and the values that a release gives a chart."""

from tfk8s_doctor.kube.charts.chart import LocalChart, read_chart
from tfk8s_doctor.kube.charts.values import SetValue, release_values

__all__ = ["LocalChart", "SetValue", "read_chart", "release_values"]
