"""The scorers by name, for forms and commands, which must not load their kernels. evidence.py holds the code."""

SCORER_TITLES = {"dtw": "DTW", "hmm": "HMM"}
