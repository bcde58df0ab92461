"""An analyst's say in the themes: seeds, edits, earlier runs, and checking the counts."""
