"""Audio as arrays: decoding, levels, segments and pictures."""
