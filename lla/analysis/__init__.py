"""The fitted model and the `Analysis`: analyze, score, edit, explain, save and load."""
