"""When and where trials run: their order, their actors and devices, and the wait for nodes."""
