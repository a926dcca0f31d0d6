"""The list of automations: rules and workflows together."""
