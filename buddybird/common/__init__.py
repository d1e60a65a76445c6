"""What every package may use: refusals, leases, outages, storage, spelling and spreadsheets."""
