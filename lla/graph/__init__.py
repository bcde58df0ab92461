"""From words to the network, its themes and their classes: arrays in, arrays out."""
