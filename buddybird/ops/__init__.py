"""Running an installation: serve, health, metrics, backup, housekeeping and the drill."""
