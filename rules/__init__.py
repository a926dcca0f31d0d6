import firmspace  # noqa: F401  (it serves the old names of this package too)
