"""More questions to one analysis: do people agree, who says it, is it growing, how do they feel."""
