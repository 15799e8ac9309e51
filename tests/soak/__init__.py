"""The soak: checked calls between processes that are killed, stopped and restarted."""
