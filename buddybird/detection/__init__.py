"""Finding words in recordings with no server: `Detector`, which `buddybird judge` also uses."""
