"""Test the order against an outcome, learn it from a jury, and choose what to read."""
