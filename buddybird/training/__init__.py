"""Trains the encoder that ships with BuddyBird, so that it hears a bird and a person say a word alike."""
