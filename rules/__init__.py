import firmspace  # it serves the old names of this package too
