//! The agent capability.
