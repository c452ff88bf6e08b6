"""`report.html`: one self-contained page for each run. Tasks sum up the rows, and the driver merges their sums."""

from .findings import Findings
from .page import write_report

__all__ = ["Findings", "write_report"]
