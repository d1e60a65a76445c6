"""What a bird has said over time: tallies, learning states and the report."""
