"""Teaching a word: its text, its recordings, and synthetic references until it has one."""
