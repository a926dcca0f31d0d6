"""Writing rules, whether in the admin or through the API. Start at `service`."""
