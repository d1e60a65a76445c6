"""What fitting any model takes and gives: labelled examples, arrays, and thresholds that hold a cap."""
