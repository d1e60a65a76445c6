"""The staff's pages in Django admin."""
