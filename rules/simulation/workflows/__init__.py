"""What a workflow's runs will do, or would have done. `rules.workflows.path` says where they go."""
