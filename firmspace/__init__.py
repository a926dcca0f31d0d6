from firmspace import legacy

legacy.install()
