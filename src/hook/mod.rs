//! The hook capability.
