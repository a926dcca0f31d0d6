"""The toolkit for pages and for the admin."""
