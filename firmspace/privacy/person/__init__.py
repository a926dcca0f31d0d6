"""Who the person is, which records are theirs, and by which words a text means them."""
