"""The questions of a report. Each has its measure, tables, answer, section and method."""
