"""Where files are kept. In both backends, FileNotFoundError means that the store is there and the file is not."""
