//! The server capability.
