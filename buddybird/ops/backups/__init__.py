"""A backup is a folder that any stack can restore: rows/TABLE.jsonl.gz, files/, and backup.json, written last."""
