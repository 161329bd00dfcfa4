"""Tables, figures and files for other people to use."""

from foldproof.display import Column, Table
from foldproof.report.claims import claim_table
from foldproof.report.designs.table import DesignTable, design_table, size_table
from foldproof.report.page.document import Report, make_report
from foldproof.report.vnnlib import write_benchmark

__all__ = [
    "Column",
    "DesignTable",
    "Report",
    "Table",
    "claim_table",
    "design_table",
    "make_report",
    "size_table",
    "write_benchmark",
]
