"""From sound to utterances to matches. Serving, `judge` and evaluation all listen through here."""
