"""Who belongs to a household: signing up, inviting, consenting, and erasing it all again."""
