"""The records that the rows mean, and writing them."""
