"""Files and frames to one table, and tables to files."""
