"""Ideas as vectors of unit length, and their nearest neighbours."""
