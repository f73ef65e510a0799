output "url" {
  description = "The daemon's address. MCP is at /mcp."
  value       = "https://${local.host}"
}
