"""What `learn` leaves in an analysis: the weights that rank any row, and their evidence."""
