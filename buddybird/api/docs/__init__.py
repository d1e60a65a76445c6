"""What turns the generated schema into a page that a newcomer can try from top to bottom."""
