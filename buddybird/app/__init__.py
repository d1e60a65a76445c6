"""The pages that owners use. They read from the database, and write through the REST API."""
