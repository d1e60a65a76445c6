"""What a clip is compared with: the takes of each word and the known voices, chosen and encoded."""
