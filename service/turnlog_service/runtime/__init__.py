"""The command loop, the watch loop and access: the only place where rules, views and the log meet."""
