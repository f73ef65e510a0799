"""Makes crates/schemas/data/providers/. See README.md beside this file."""
