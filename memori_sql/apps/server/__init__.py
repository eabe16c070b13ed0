"""One HTTP application for REST, MCP and the inspector."""
