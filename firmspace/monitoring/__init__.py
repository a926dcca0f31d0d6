"""How the installation is doing, and who must act if it is not well."""
