"""A language model that may read the company's records and choose one write, and is not trusted."""
