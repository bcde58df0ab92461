"""The tables of an `Analysis`, each built once."""
