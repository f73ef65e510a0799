//! The search capability.
