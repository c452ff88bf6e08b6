"""All that speaks to Ray. Only `session` may be imported before Ray is started or joined."""
