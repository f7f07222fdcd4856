"""Refused applicants: reading them, setting them beside the loans, and inferring their outcomes."""
