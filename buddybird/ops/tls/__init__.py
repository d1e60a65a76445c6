"""HTTPS for `serve` on a home network, where no public authority gives a certificate."""
