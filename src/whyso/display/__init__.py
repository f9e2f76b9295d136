"""Reasons, charts and pages as people see them. Nothing here knows an engine."""
