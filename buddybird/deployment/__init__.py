"""Changing which models serve: promotion, rollback, shadows, and judging old clips again."""
