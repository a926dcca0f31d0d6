"""Assembles the product: addresses, the API's root, commands and the admin."""
